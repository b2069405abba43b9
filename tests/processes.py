"""The command and the server as real processes, for the tests and the benchmarks."""

import atexit
import os
import re
import subprocess
import sysconfig
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

COMMAND = Path(sysconfig.get_path("scripts"), "sme")
PATIENCE_SECONDS = 60  # only a hang takes this long, even with cold caches

_user_data = tempfile.TemporaryDirectory(prefix="sme-tests-")
atexit.register(_user_data.cleanup)


def environment(changes=None):
    """The caller's environment, without its settings or its data. None removes a variable."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("SME_")}
    merged = {**plain, "SME_DATA_DIR": tempfile.mkdtemp(dir=_user_data.name), **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def execute(*words, env=None, input="", timeout=PATIENCE_SECONDS, **options):
    return subprocess.run(
        list(map(str, words)),
        env=environment(env),
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        **options,
    )


@contextmanager
def running(*words, env=None, **options):
    words = list(map(str, [COMMAND, *words]))
    with subprocess.Popen(
        words, env=environment(env), stdin=subprocess.DEVNULL, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return outcome


class Server:
    """A running `sme serve`."""

    def __init__(self, process, log, data):
        self.process, self.log, self.data = process, log, data
        self.port = int(wait_until(self._announced_port))
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE_SECONDS, trust_env=False)

    def rank(self, params=None, **request):
        return self.http.post("/v1/centrality", params=params, **request)

    def store(self, content, **params):
        response = self.http.post("/v1/graphs", params=params, content=content)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def start_job(self, params=None, **request):
        """The address of a job that the server has acknowledged."""
        response = self.rank({**(params or {}), "wait": 0}, **request)
        assert response.status_code == 202, response.text
        return response.headers["Location"]

    def status(self, job):
        return self.http.get(job).json()["status"]

    def result(self, job, **params):
        return self.http.get(f"{job}/result", params={"wait": PATIENCE_SECONDS - 1, **params})

    def metric(self, name):
        found = re.search(rf"^{re.escape(name)} (\S+)", self.http.get("/metrics").text, re.M)
        return float(found[1]) if found else 0

    def running_jobs(self):
        return self.metric('sme_active_jobs{status="running"}')

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def cpu_seconds(self):
        total = 0
        for process in self.workers():
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:2])
        return total

    def wait_until_idle(self, quiet_seconds=1.5):
        """Until the workers have started and warmed up."""
        before = -1
        while (now := self.cpu_seconds()) > before + 0.02:
            before = now
            time.sleep(quiet_seconds)

    def _announced_port(self):
        assert self.process.poll() is None, self.log.read_text()
        match = re.search(r"http://127\.0\.0\.1:([1-9]\d*)", self.log.read_text())
        return match and match[1]


@contextmanager
def serving(folder, *flags, env=None, **options):
    """A server with its log and its data in `folder`. Later flags override the first ones."""
    log, data = folder / "server.log", folder / "data"
    words, env = ("serve", "--port=0", "--workers=1", *flags), {"SME_DATA_DIR": data, **(env or {})}
    with (
        log.open("wb") as sink,
        running(*words, env=env, stdout=sink, stderr=sink, **options) as process,
    ):
        server = Server(process, log, data)
        with server.http:
            yield server
