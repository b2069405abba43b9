"""The server under kill -9, on a full disk, under a crowd and under schemathesis. Linux.

python -m bench.endurance [kills [COUNT SEED]] | full FOLDER | crowd | schema [EXAMPLES]

Any lost or wrong answer ends the run with an error. FOLDER is an empty one on a small file system.
"""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.common import header, row
from tests.processes import serving
from tests.server import trials
from tests.server.test_schema import fuzz

SIZES = [30, 30, 300, 3000, 3000, 30_000]  # nodes


def kills(folder, count=50, seed=0):
    found = trials.kills(folder, int(count), SIZES, within_seconds=3, seed=int(seed))
    header(*found)
    row(*found.values())


def full(folder, small):
    """Fill the disk, kill the server, start it on the full disk, and delete to make room."""
    ledger, rng, flag = trials.Ledger(SIZES), random.Random(0), f"--data-dir={small}/data"
    ballast, refused = Path(small, "ballast"), 0
    ballast.write_bytes(bytes(4 << 20))
    with serving(folder, flag, "--queue=10000") as server:
        while refused < 100:
            refused += not ledger.act(server, rng)
    with serving(folder, flag) as server:
        ledger.check_listed(server)
        graph = max(ledger.graphs, key=ledger.graphs.get)
        server.http.delete(f"/v1/graphs/{graph}").raise_for_status()
        del ledger.graphs[graph]
        ballast.unlink()
        checked = ledger.check_answers(server, may_have_failed=True)
        failed = sum(server.status(job) == "failed" for job in ledger.jobs)
    header("refused", "graphs acknowledged", "jobs", "failed with 507", "graphs checked")
    row(refused, len(ledger.graphs), len(ledger.jobs), failed, checked)


def crowd(folder):
    with serving(folder, "--workers=2", "--queue=24") as server:
        server.wait_until_idle()
        answers, memory = trials.crowd(server, 32, 120, SIZES)
    header(*answers)
    row(*answers.values())
    header("seconds", "server MB", "workers MB")
    for start in range(0, len(memory), 20):
        row(
            f"{start} to {start + 20}",
            *np.round(memory[start : start + 20].mean(0) / 1e6).astype(int),
        )


def schema(folder, examples=100):
    with serving(folder, "--time-limit=5") as server:
        done = fuzz(server, folder, f"--max-examples={examples}", timeout=None)
    print(done.stdout, done.stderr)
    sys.exit(done.returncode)


if __name__ == "__main__":
    name, *arguments = sys.argv[1:] or ["kills"]
    with tempfile.TemporaryDirectory() as scratch:
        {each.__name__: each for each in (kills, full, crowd, schema)}[name](
            Path(scratch), *arguments
        )
