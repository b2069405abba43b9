"""The machinery of `make gpu`, on a mock of CUDA. No figure here means anything."""

import multiprocessing
import sys
import time

import pytest

from bench import gpu
from tests.processes import execute

RACE = """
from bench import families
from bench.cusparse import Cusparse

peer = Cusparse("0000:a0:00")
peer.check(families.rmat(6))
print(*(setting for rate, setting in peer.rates(families.rmat(6), [32]) if rate > 0), sep="\\n")
"""


def test_cusparse_gets_each_layout_and_algorithm_that_it_takes(mocks):
    done = execute(sys.executable, "-c", RACE, env={"LD_LIBRARY_PATH": mocks}, cwd=gpu.ROOT)
    assert done.returncode == 0, done.stderr
    settings = done.stdout.splitlines()
    assert len(settings) == 7
    assert {"row-major, CSR_ALG2, 32", "column-major, default, 32"} <= set(settings)


def test_without_a_card_the_report_gives_the_evidence(tmp_path):
    report = tmp_path / "report.md"
    words = sys.executable, "-m", "bench.gpu", "--sizes", "small", "--report", report
    done = execute(*words, env={"OCL_ICD_VENDORS": tmp_path}, cwd=gpu.ROOT)
    assert done.returncode == 1, done.stderr
    assert 'There is no device "gpu"' in report.read_text("utf-8")
    assert "## Tests" not in report.read_text("utf-8")


@pytest.mark.parametrize(
    ("part", "argument", "seconds", "fault"),
    [(time.sleep, 600, 0.1, "stopped at its deadline"), (sys.exit, 3, 60, "status 3")],
)
def test_a_part_that_hangs_or_fails_costs_only_itself(tmp_path, part, argument, seconds, fault):
    deadline = time.monotonic() + seconds
    assert fault in gpu.outcome(part, [], deadline, tmp_path / "report.md", argument)
    assert not multiprocessing.active_children()
