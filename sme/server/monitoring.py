"""Logs as lines of JSON, and Prometheus metrics."""

import json
import logging
import time
from datetime import datetime, timezone

from prometheus_client import Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sme.server.work.records import JobState

BUCKETS = 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000  # seconds
METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE"}  # any other would grow the metrics without end

REQUESTS = Counter("sme_requests", "Answered requests.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram("sme_request_seconds", "Time to answer.", ["route"], buckets=BUCKETS)
JOBS = Counter("sme_jobs", "Finished jobs.", ["kind", "status"])
JOB_SECONDS = Histogram("sme_job_seconds", "Time on a worker.", ["kind"], buckets=BUCKETS)
RESULTS = Counter("sme_results", "Results that were computed, or found stored.", ["source"])
ACTIVE = Gauge("sme_active_jobs", "Jobs that are queued or running.", ["status"])
STORED_BYTES = Gauge("sme_store_bytes", "Bytes that are kept, or cached.", ["use"])
QUOTA_BYTES = Gauge("sme_quota_bytes", "The bytes that may be kept.")

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "color_message"}

log = logging.getLogger(__name__)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, timezone.utc)
        line = {
            "time": moment.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info:
            line["trace"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def log_as_json() -> None:
    """Send the whole process's log to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("sme").handlers.clear()
    logging.getLogger("sme").setLevel(logging.INFO)


def job_ended(state: JobState) -> None:
    if state.started and state.finished:
        JOB_SECONDS.labels(state.kind).observe((state.finished - state.started).total_seconds())
    JOBS.labels(state.kind, state.status).inc()
    cause = {"cause": state.error.detail} if state.error else {}
    log.info("job", extra={"job": state.id, "kind": state.kind, "status": state.status, **cause})


class Observed:
    """Count, time and log each request. The query string stays out: it may hold labels."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 500

        async def watch(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, watch)
        finally:
            seconds, route = time.perf_counter() - start, getattr(scope.get("route"), "path", "")
            method = scope["method"] if scope["method"] in METHODS else "other"
            REQUESTS.labels(method, route, status).inc()
            REQUEST_SECONDS.labels(route).observe(seconds)
            facts = {"method": method, "path": scope["path"], "status": status}
            log.info("request", extra={**facts, "seconds": round(seconds, 4)})
