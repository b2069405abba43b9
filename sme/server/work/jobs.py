"""The life of a job: queued, run on a worker, and written down once a caller has its id.

Work is done once. A request that equals a running job's joins that job. One that differs only in
how the result is shown gets a job of its own, which follows the running one and shares its result.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from sme import errors
from sme.server import monitoring
from sme.server.problems import problem_of
from sme.server.settings import GIBIBYTE, Settings
from sme.server.storage import disk
from sme.server.storage.graphs import Graphs, file_name
from sme.server.storage.store import Store
from sme.server.work import keys
from sme.server.work.pool import SMALL_EDGES, Pool, Turn
from sme.server.work.process import Interrupted, Worker
from sme.server.work.records import UPLOAD, JobState, Record, Records, Work, now
from sme.server.work.steps import Steps

TIDY_SECONDS = 600  # how often old jobs expire and an idle cache shrinks

log = logging.getLogger(__name__)


class Job:
    def __init__(self, record: Record, *, durable: bool) -> None:
        self.record, self.state, self.work = record, record.state, record.work
        self.durable = durable
        self.tasks: set[str] = set()  # its task's keys, before and after its uploads were read
        self.waiting = 0  # the requests that asked for it and are still open
        self.holds: set[str] = set()  # the files that must stay in the cache for it
        self.task: asyncio.Task[None] | None = None
        self.changed = asyncio.Event()  # set and replaced at each change
        self.ended = asyncio.Event()
        if self.state.finished:
            self.ended.set()

    def update(self, **changes: Any) -> None:
        if self.ended.is_set():
            return
        self.state.graphs = [source.graph for source in self.work.sources if source.graph]
        for name, value in changes.items():
            setattr(self.state, name, value)
        self.changed.set()
        self.changed = asyncio.Event()


class Jobs:
    """All of this runs on the event loop, so a job's state and its record change together."""

    def __init__(self, store: Store, graphs: Graphs, settings: Settings) -> None:
        self._store, self._graphs, self._settings = store, graphs, settings
        self._records = Records(store, settings.keep_days)
        self._pool = Pool(settings.workers, settings.graph_memory * GIBIBYTE)
        self.steps = Steps(store, graphs, self._pool, settings.scheduler)
        self.active: dict[str, Job] = {}
        for record in self._records.select("finished IS NULL"):
            self._start(Job(record, durable=True))
        needed = {name for job in self.active.values() for name in job.work.uploads}
        with suppress(errors.StorageError):  # a crash may have left an upload without its job
            for name in {entry.name for entry in store.select("name GLOB 'scratch-*'")} - needed:
                store.remove(name)
        self._tidying = asyncio.create_task(self._tidy())

    async def close(self) -> None:
        """Stop working. The jobs that are written down start again with the next server."""
        tasks = [self._tidying, *(job.task for job in self.active.values() if job.task)]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._pool.close()

    def admit(self, edges: int) -> None:
        """Refuse a job of this size if too many of its like are waiting."""
        queued = (job for job in self.active.values() if job.state.status == "queued")
        alike = sum((job.work.edges <= SMALL_EDGES) == (edges <= SMALL_EDGES) for job in queued)
        if alike >= self._settings.queue:
            raise errors.BusyError(f"The queue is full, with {alike} jobs. Try again shortly.")

    @asynccontextmanager
    async def asking(self, work: Work) -> AsyncIterator[Job]:
        """A job for the work. Unless it is acknowledged, it ends when nobody waits for it."""
        job = await self._submit(work)
        job.waiting += 1
        try:
            yield job
        finally:
            job.waiting -= 1
            if not job.waiting and not job.record.callers:
                self.cancel(job)

    async def acknowledge(self, job: Job, caller: str) -> None:
        """Write a job down with its uploads, so that it outlives the request and the server."""
        with disk.writing():
            for name in job.work.uploads:
                with suppress(FileNotFoundError):  # it has just been read
                    await asyncio.to_thread(disk.flush, self._store.path(name))
            if not job.ended.is_set():
                for name in job.work.uploads:
                    self._store.add(name, self._store.path(name))
            callers = sorted({*job.record.callers, caller})
            self._records.save(job.record.model_copy(update={"callers": callers}), job.holds)
            job.record.callers, job.durable = callers, True

    def get(self, job: str) -> Job:
        if job in self.active:
            return self.active[job]
        if not (found := self._records.select("id = ?", job)):
            days = f"{self._settings.keep_days:g}"
            raise errors.NotFoundError(f'There is no job "{job}". Jobs are kept for {days} days.')
        return Job(found[0], durable=True)

    def listing(self, limit: int, finished: bool | None) -> list[JobState]:
        """The unfinished jobs, and then those that finished last."""
        found = [] if finished else [job.state for job in self.active.values()]
        if finished is not False:
            records = self._records.select("finished ORDER BY finished DESC LIMIT ?", limit)
            found += (record.state for record in records)
        return found[:limit]

    def withdraw(self, job: Job, caller: str) -> None:
        """Cancel a job, unless another caller wants it too."""
        job.record.callers = [other for other in job.record.callers if other != caller]
        if not job.record.callers and not job.waiting:
            self.cancel(job)
        elif job.durable:
            self._records.amend(job.record)

    def cancel(self, job: Job) -> None:
        """Stop a job, or let the cache have a finished one's result."""
        if not job.ended.is_set():
            error = errors.CancelledError("The job was cancelled. Send the request again.")
            self._end(job, "cancelled", error)
            if job.task:
                job.task.cancel()
        if job.durable:
            self._records.save(job.record, holds=[])

    async def _submit(self, work: Work) -> Job:
        """Start or join a job. It is done at once if the store has the answer."""
        names = [source.name for source in work.sources]
        state = JobState(kind=work.kind, names=names, options=work.options)
        job = Job(Record(state=state, work=work, callers=[]), durable=False)
        if await self.steps.recall(job.record):
            self._end(job, "done")
            return job
        for twin in self._twins({keys.task(work)}):
            if (twin.work.view, twin.state.names) == (work.view, names):
                for name in work.uploads:
                    self._store.remove(name)
                return twin
        self.admit(work.edges)
        self._start(job)
        return job

    def _twins(self, tasks: set[str]) -> list[Job]:
        """The unfinished jobs with this task, the oldest first."""
        return [job for job in self.active.values() if job.tasks & tasks and not job.state.finished]

    def _start(self, job: Job) -> None:
        job.tasks.add(keys.task(job.work))
        job.holds = self._store.holds[job.state.id] = {*_graph_files(job), *job.work.uploads}
        self.active[job.state.id] = job
        job.update(status="queued", phase="queued", progress=0)
        job.task = asyncio.create_task(self._run(job))

    async def _run(self, job: Job) -> None:
        turn = Turn(job.work.edges, job.state.created.timestamp(), _graph_files(job))
        try:
            if await self._follow(job):
                return self._end(job, "done")
            devices = None if job.work.kind == UPLOAD else await self.steps.place(job.work)
            while True:
                try:
                    async with self._pool.lease(turn) as worker:
                        await self._attempt(job, worker, devices)
                        return self._end(job, "done")
                except Interrupted:
                    turn.fresh = False
                    job.update(status="queued", phase="queued", progress=0)
        except Exception as error:
            if not isinstance(error, errors.SmeError):
                log.exception("A job failed", extra={"job": job.state.id})
            self._end(job, "failed", error)

    async def _follow(self, job: Job) -> bool:
        """Wait while an older job has the same task, and say whether the store has the answer."""
        if self._twins(job.tasks)[0] is job:
            return False
        while (leader := self._twins(job.tasks)[0]) is not job:
            job.update(**leader.state.model_dump(include={"status", "phase", "progress"}))
            await leader.changed.wait()
        job.update(status="queued", phase="queued", progress=0)
        is_done = await self.steps.recall(job.record)
        job.holds.update(_graph_files(job), filter(None, [job.record.result]))
        return is_done

    async def _attempt(self, job: Job, worker: Worker, devices: object) -> None:
        job.update(status="running", phase="starting", started=now())
        worker.on_progress = lambda phase, share: job.update(phase=phase, progress=share)
        holds, limit = job.holds, self._settings.time_limit

        async def work() -> None:
            for source in job.work.sources:
                if source.graph is None:
                    holds.add(file_name(await self.steps.read(source, job.work, worker)))
                    job.tasks.add(keys.task(job.work))
                    job.update()
                    upload, source.upload = source.upload or "", None
                    if job.durable:
                        self._records.save(job.record, holds)
                    self._store.remove(upload)
            if job.work.kind != UPLOAD:
                job.record.result = await self.steps.compute(job.work, devices, worker)
                holds.add(job.record.result)

        try:
            await asyncio.wait_for(work(), limit)
        except asyncio.TimeoutError:
            raise errors.LimitError(
                f"The job ran past the server's time limit of {limit:g} s. Ask for less accuracy, "
                "or raise --time-limit."
            ) from None

    def _end(self, job: Job, status: str, error: Exception | None = None) -> None:
        if job.ended.is_set():
            return
        done = {"error": problem_of(error)} if error else {"progress": 1}
        job.update(status=status, phase=status, finished=now(), **done)
        job.ended.set()
        monitoring.job_ended(job.state)
        self._store.holds.pop(job.state.id, None)
        # If the disk is full, the job stays in memory, and a restart runs it again.
        with suppress(errors.StorageError):
            if job.durable:
                self._records.save(job.record, [] if error else job.holds)
            self.active.pop(job.state.id, None)
            for name in job.work.uploads:
                self._store.remove(name)

    async def _tidy(self) -> None:
        with suppress(errors.SmeError):
            await self.steps.devices()
        while True:
            with suppress(errors.StorageError):
                self._records.expire()
                self._store.trim()
            self._graphs.loaded.prune()
            await asyncio.sleep(TIDY_SECONDS)


def _graph_files(job: Job) -> frozenset[str]:
    return frozenset(file_name(source.graph) for source in job.work.sources if source.graph)
