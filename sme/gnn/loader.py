"""What all loaders share: torch's workers, and batches that do not depend on them."""

import copy
import inspect
import sys
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import length_hint
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, DistributedSampler

from sme.errors import InputError
from sme.gnn.epochs import Draw, Seeded, for_rank, mix, random_seed
from sme.gnn.tensors import as_device
from sme.sampling import memory
from sme.sampling.sizes import FixedSizeOptions, PaddingReport

Made = tuple[Any, PaddingReport]  # a batch, or None if it was skipped, and what its size cost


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
    """What torch takes for a batch sampler. Persistent workers keep this one object."""

    groups: Any
    stream: Iterable[Draw] = ()

    def __iter__(self) -> Iterator[Draw]:
        return iter(self.stream)

    def __len__(self) -> int:
        return len(self.groups)


@dataclass
class _Progress:
    """An epoch under way, and the number of its batches that are `done`."""

    epoch: int
    done: int
    length: int = sys.maxsize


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
    """A `DataLoader` whose batches are a function of `seed`, `epoch` and the process's rank.

    Without a seed, each epoch takes one from `generator`, or else from torch's global one.

    Args:
        source: The arguments that tell the next base class what to load.
        device: Where the batches go.

    Attributes:
        padding: What fixed sizes have cost so far.
    """

    def __init__(
        self,
        source: Mapping[str, Any],
        *,
        seed: int | None = None,
        fixed_size: FixedSizeOptions | None = None,
        device: torch.device | str | int | None = None,
        generator: torch.Generator | None = None,
        **kwargs: Any,
    ) -> None:
        if unknown := kwargs.keys() - inspect.signature(DataLoader.__init__).parameters.keys():
            raise InputError(
                f"{type(self).__name__} has no argument {min(unknown)}. For ours, see "
                '"Names in other libraries" in docs/gnn.md.'
            )
        if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
            raise InputError(f"seed={seed!r} is not allowed: it should be an integer from 0 up.")
        if not isinstance(fixed_size, FixedSizeOptions | None):
            raise InputError(f"fixed_size={fixed_size!r} is not allowed: pass FixedSizeOptions.")
        if kwargs.get("batch_size", 1) is None:
            raise InputError("batch_size=None is not supported. Pass a number.")
        self.seed, self._seeder, self.epoch = seed, generator, 0
        self.fixed_size, self.padding = fixed_size, PaddingReport()
        self.device = None if device is None else as_device(device)
        self._epoch_seeds: list[int] = []
        self._spent_seeds: set[int] = set()  # before the state was loaded
        super().__init__(**{**kwargs, **source})
        vars(self).update(dataset=_Items(vars(self)["dataset"]), collate_fn=_Maker(self))
        self._draws = _Draws(self.batch_sampler)
        # Lightning tells a loader's sampler the epoch, also where no checkpoint has its state.
        if not hasattr(order := self._order, "set_epoch") and hasattr(order, "__dict__"):
            order.set_epoch = partial(setattr, order, "epoch")
        self._told_epoch = getattr(order, "epoch", None)

    @property
    def epoch(self) -> int:
        """The number of the next epoch. Set it to resume a run at an epoch's start."""
        return self._epoch

    @epoch.setter
    def epoch(self, number: int) -> None:
        self._epoch = number
        self._progress: _Progress | None = None

    def state_dict(self) -> dict[str, Any]:
        """Where the loader stands. Within an epoch, that includes the batches that it has given."""
        state = {"epoch": self.epoch, "done": None, "seeds": list(self._epoch_seeds)}
        if (now := self._progress) and now.done < now.length:
            state |= {"epoch": now.epoch, "done": now.done}
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next loop over the loader goes on from there."""
        self.epoch, self._epoch_seeds = state["epoch"], list(state["seeds"])
        self._spent_seeds = set(self._epoch_seeds)
        if state["done"] is not None:
            self._progress = _Progress(self.epoch, state["done"])

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        """The epoch begins with its first batch, since Lightning names it only after this call."""
        told = getattr(self._order, "epoch", None)
        if isinstance(told, int) and told not in (self._told_epoch, self.epoch):
            self.epoch = told
        self._told_epoch = told
        if not (self._progress and self._progress.epoch == self.epoch):
            self._progress = _Progress(self.epoch, 0)
            self._epoch_seeds = [*self._epoch_seeds, self._new_seed()]
        self._epoch += 1
        common, progress = self._epoch_seeds[-1], self._progress
        own = for_rank(common)
        # The ranks can only share out an order that they agree on.
        is_shared = isinstance(self._order, DistributedSampler)
        groups = self._draws.groups = self._groups(common if is_shared else own)
        progress.length = length_hint(groups, progress.length)
        draws = (Draw(items, mix(own, number)) for number, items in enumerate(groups))
        self.generator = torch.Generator().manual_seed(own + 1)  # for the workers' own seeds
        yield from self._deliver(self._made(islice(draws, progress.done, None)), progress)

    def _new_seed(self) -> int:
        if self.seed is not None:
            return mix(self.seed, self.epoch)
        seed = random_seed(self._seeder)
        # A resumed script may have set torch's generator back to where the run began.
        is_repeat = seed in self._spent_seeds or self.epoch > len(self._epoch_seeds)
        return mix(seed, self.epoch) if is_repeat else seed

    @property
    def _order(self) -> Any:
        """torch's sampler of the items."""
        return getattr(self.batch_sampler, "sampler", self.sampler)

    def _groups(self, seed: int) -> Any:
        """The items of each batch of this epoch."""
        return Seeded(self.batch_sampler, seed)

    def _made(self, draws: Iterator[Draw]) -> Iterator[Any]:
        """What `_make` gives for each draw."""
        self._draws.stream = draws
        made = super().__iter__()
        self._draws.stream = ()
        return made

    def _make(self, draw: Draw) -> Any:
        """The part of the work that a worker does."""
        raise NotImplementedError

    def _finish(self, made: Any) -> Made:
        """The part that is left to the training process."""
        batch, report = made
        return batch, report

    def _deliver(self, stream: Iterator[Any], progress: _Progress) -> Iterator[Any]:
        for made in stream:
            batch, report = self._finish(made)
            progress.done += 1
            if self.fixed_size:
                self.padding += report
            if batch is not None:
                yield self._on_device(batch)
        progress.length = progress.done
        memory.release()

    def _on_device(self, batch: Any) -> Any:
        return batch if self.device is None else batch.to(self.device)

    @property
    def _index_sampler(self) -> _Draws:
        return self._draws

    def _get_iterator(self) -> Any:
        return DataLoader._get_iterator(self)  # PyG's would do the work of `_finish`

    def __getstate__(self) -> dict[str, Any]:
        """A copy shares neither the workers nor the place in the epoch."""
        own = {name: copy.copy(vars(self).get(name)) for name in ("_draws", "_progress")}
        return vars(self) | own | {"_iterator": None, "collate_fn": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, collate_fn=_Maker(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"
