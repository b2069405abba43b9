"""What all loaders share: torch's workers, and randomness that does not depend on them."""

import copy
import inspect
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset
from torch_geometric.data import Data

from sme.errors import InputError
from sme.sampling.sizes import FixedSizeOptions, PaddingReport

Made = tuple[Data | None, PaddingReport]  # a batch, unless it was skipped, and what its size cost


class Draw(NamedTuple):
    """All that decides a batch. It travels to the worker, so any worker makes the same one."""

    items: list[int]
    seed: int


@dataclass
class _Items(Dataset[Any]):
    items: Sequence[Any]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Any:
        return self.items[index]

    def __getitems__(self, draw: Draw) -> Draw:
        return draw


@dataclass
class _Draws:
    groups: Any
    seed: int = 0

    def __iter__(self) -> Iterator[Draw]:
        # The groups start lazily: with workers, torch asks for two iterators and drops the first.
        seed, groups = self.seed, chain.from_iterable([self.groups])
        return (Draw(items, _mix(seed, number)) for number, items in enumerate(groups))

    def __len__(self) -> int:
        return len(self.groups)


class _Maker:
    """Holds its loader weakly. In a cycle, a dropped one waits 5 s for each persistent worker."""

    def __init__(self, loader: "Loader") -> None:
        self._loader: Any = weakref.ref(loader)

    def __call__(self, draw: Draw) -> Any:
        return self._loader()._make(draw)

    def __reduce__(self) -> tuple[Any, ...]:
        """A spawned worker gets the loader without its generators, which torch cannot send."""
        bare = copy.copy(self._loader())
        for name in "generator", "_seeder", "sampler", "batch_sampler", "_draws", "collate_fn":
            delattr(bare, name)
        return partial, (bare._make,)


class Loader(DataLoader[Any]):
    """A `DataLoader` whose batches are a function of `seed` and `epoch`.

    Without a seed, each epoch takes one from `generator`, or else from torch's global one.

    Attributes:
        epoch: The number of the next epoch. Set it to resume a run.
        padding: What fixed sizes have cost so far.
    """

    def __init__(
        self,
        items: Sequence[Any],
        seed: int | None,
        fixed_size: FixedSizeOptions | None,
        generator: torch.Generator | None = None,
        **kwargs: Any,
    ) -> None:
        if unknown := kwargs.keys() - inspect.signature(DataLoader.__init__).parameters.keys():
            raise InputError(
                f"{type(self).__name__} has no argument {min(unknown)}. For ours, see "
                '"Names in other libraries" in docs/gnn.md.'
            )
        if kwargs.get("shuffle") and not len(items):
            raise InputError("There is nothing to shuffle. Choose at least one of the input_nodes.")
        if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
            raise InputError(f"seed={seed!r} is not allowed: it should be an integer from 0 up.")
        if not isinstance(fixed_size, FixedSizeOptions | None):
            raise InputError(f"fixed_size={fixed_size!r} is not allowed: pass FixedSizeOptions.")
        if kwargs.get("batch_size", 1) is None:
            raise InputError("batch_size=None is not supported. Pass a number.")
        self.seed, self.epoch, self._seeder = seed, 0, generator
        self.fixed_size, self.padding = fixed_size, PaddingReport()
        self._shuffles = bool(kwargs.get("shuffle"))
        kwargs["collate_fn"] = _Maker(self)  # PyG's loaders too ignore one that is passed
        super().__init__(_Items(items), **kwargs)
        self._draws = _Draws(self.batch_sampler)

    def _make(self, draw: Draw) -> Any:
        """The part of the work that a worker does."""
        raise NotImplementedError

    def _finish(self, made: Any) -> Made:
        """The part that is left to the training process."""
        batch, report = made
        return batch, report

    def _made(self) -> Iterator[Any]:
        return super().__iter__()

    def _next_seed(self) -> int:
        self.epoch += 1
        if self.seed is None:
            return int(torch.randint(2**62, (), generator=self._seeder, device="cpu"))
        return _mix(self.seed, self.epoch - 1)

    def __iter__(self) -> Iterator[Data]:  # type: ignore[override]
        seed = self._next_seed()
        # The workers' own seeds come from one generator and the order from another, because
        # persistent workers draw theirs only once.
        self.generator = torch.Generator().manual_seed(seed + 1)
        if self._shuffles:
            vars(self.sampler)["generator"] = torch.Generator().manual_seed(seed)
        self._draws.groups, self._draws.seed = self._groups(), seed
        return self._deliver(self._made())

    def _deliver(self, stream: Iterator[Any]) -> Iterator[Data]:
        for made in stream:
            batch, report = self._finish(made)
            if self.fixed_size:
                self.padding += report
            if batch is not None:
                yield batch

    def _groups(self) -> Any:
        """The items of each batch of this epoch."""
        return self.batch_sampler

    @property
    def _index_sampler(self) -> _Draws:
        return self._draws

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


def _mix(seed: int, number: int) -> int:
    """A seed of 53 bits, which any JSON reader keeps exact."""
    state = np.random.SeedSequence(seed, spawn_key=[number]).generate_state(1, np.uint64)
    return int(state[0]) >> 11
