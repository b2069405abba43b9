"""Where a loader's randomness comes from: one seed for each epoch, rank and batch."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

Result = TypeVar("Result")


class Draw(NamedTuple):
    """All that decides a batch. It travels to the worker, so any worker makes the same one.

    `sample` is what a thread has drawn for it ahead of time.
    """

    items: list[int]
    seed: int
    sample: Any = None


def mix(seed: int, *numbers: int) -> int:
    """A seed of 53 bits, which any JSON reader keeps exact."""
    state = np.random.SeedSequence(seed, spawn_key=numbers).generate_state(1, np.uint64)
    return int(state[0]) >> 11


def random_seed(generator: torch.Generator | None = None) -> int:
    return int(torch.randint(2**62, (), generator=generator, device="cpu"))


def for_rank(seed: int) -> int:
    """The processes of a distributed run start from one seed, and must draw apart."""
    is_distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
    return mix(seed, torch.distributed.get_rank() if is_distributed else 0, 0)


@dataclass
class Seeded:
    """A sampler of torch's, which finds the global generator in a state that `seed` decides."""

    sampler: Any
    seed: int

    def __iter__(self) -> Iterator[Any]:
        state = torch.Generator().manual_seed(self.seed).get_state()
        items = chain.from_iterable([self.sampler])  # some draw as soon as they are asked to start
        while True:
            with torch.random.fork_rng(devices=[]):
                torch.set_rng_state(state)
                item, state = next(items, None), torch.get_rng_state()
            if item is None:
                return
            yield item

    def __len__(self) -> int:
        return len(self.sampler)


def ahead(
    make: Callable[[Draw], Result], draws: Iterable[Draw], threads: int, depth: int
) -> Iterator[Result]:
    """As `map`, while so many threads work on the next `depth` draws."""
    pool, under_way = ThreadPoolExecutor(threads), deque[Future[Result]]()
    try:
        for draw in draws:
            under_way.append(pool.submit(make, draw))
            if len(under_way) > depth:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
