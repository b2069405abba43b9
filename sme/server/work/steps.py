"""What a job does: read its uploads and compute, unless the store has the outcome already."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from sme.errors import DeviceError
from sme.server import monitoring
from sme.server.storage.graphs import Copy, Graphs, file_name
from sme.server.storage.store import Store
from sme.server.work import keys
from sme.server.work.pool import Pool, Turn
from sme.server.work.process import Interrupted, Worker
from sme.server.work.records import UPLOAD, Record, Source, Work


class Steps:
    def __init__(self, store: Store, graphs: Graphs, pool: Pool, scheduler: str | None) -> None:
        self._store, self._graphs, self._pool, self._scheduler = store, graphs, pool, scheduler
        self._devices: list[dict[str, Any]] = []
        self._asking = asyncio.Lock()

    async def devices(self) -> list[dict[str, Any]]:
        """Ask a worker, once: the server itself loads no driver."""
        async with self._asking:
            while not self._devices:
                with suppress(Interrupted):
                    async with self._pool.lease(Turn(edges=0, created=0)) as worker:
                        self._devices = await worker.call("devices")
        return self._devices

    async def place(self, work: Work) -> object:
        """Where the work would run. Devices round differently, and a result names its own."""
        needs_driver = work.options.get("device") != "scipy"
        return self._scheduler, await self.devices() if needs_driver else None

    async def recall(self, record: Record) -> bool:
        """Fill in what the store knows of a job, and say whether that is all of it."""
        work = record.work
        for source in work.sources:
            if source.upload and (
                graph := self._graphs.already_read(source.sha256, keys.reading(source, work))
            ):
                self._store.remove(source.upload)
                source.graph, source.upload = graph, None
                source.edges = self._graphs.get(graph).size
                if work.keep:
                    self._graphs.keep(graph, _copy(source, work))
        if not all(source.graph for source in work.sources):
            return False
        if work.kind == UPLOAD:
            return True
        with suppress(DeviceError):  # the job will report it
            record.result = self._stored(keys.result(work, await self.place(work)))
        return record.result is not None

    async def read(self, source: Source, work: Work, worker: Worker) -> str:
        with self._store.scratch() as output:
            facts = await worker.call(
                "read",
                upload=self._file(source),
                node_table=work.node_table and self._file(work.node_table),
                options=keys.reading_options(work),
                output=output,
            )
            copy = _copy(source, work) if work.keep else None
            self._graphs.add(output, facts, source.sha256, keys.reading(source, work), copy)
        graph: str = facts["id"]
        source.graph = graph
        return graph

    async def compute(self, work: Work, place: object, worker: Worker) -> str:
        """The name of the result's file."""
        name, graphs = keys.result(work, place), [source.graph or "" for source in work.sources]
        if not self._stored(name):
            with self._store.scratch() as output:
                await worker.call(
                    "compute",
                    kind=work.kind,
                    paths=list(map(self._graphs.path, graphs)),
                    sizes=work.sizes,
                    options=work.options,
                    operands={option: self._file(file) for option, file in work.operands.items()},
                    scheduler=self._scheduler,
                    output=output,
                )
                self._store.add(name, output, part_of=map(file_name, graphs))
            monitoring.RESULTS.labels("computed").inc()
        return name

    def _file(self, source: Source) -> tuple[Path, str]:
        return self._store.path(source.upload or ""), source.name

    def _stored(self, name: str) -> str | None:
        if not self._store.find(name):
            return None
        monitoring.RESULTS.labels("stored").inc()
        return name


def _copy(source: Source, work: Work) -> Copy:
    table = work.node_table.name if work.node_table else None
    return Copy(name=source.name, options=keys.reading_options(work), node_table=table)
