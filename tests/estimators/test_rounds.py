import networkx as nx
import numpy as np
import pytest

import sme
from sme.estimators.rounds import MAX_PROBES, Rounds
from tests.truth import adjacency

RING = adjacency(nx.cycle_graph(2000))


def after(session, *counts):
    """Each round measures its own size, with a noise of 1."""
    rounds, seen = Rounds(RING, 48, session), []

    def sample(probes):
        seen.append(probes)
        return np.array([float(probes.num_columns)]), np.ones(1)

    for count in counts:
        rounds.add(count, sample, rough=False)
    return rounds, seen


def test_rounds_are_independent_and_a_larger_one_weighs_more(session):
    rounds, (pilot, small, large) = after(session, 16, 64, 256)
    assert pilot.colours is None
    assert (small.columns, large.columns) == (range(16, 80), range(80, 336))
    assert set(large.colours) == set(large.columns)
    assert 200 < rounds.mean[0] < 256
    assert 0.8 < rounds.noise[0] < 1


def test_the_next_round_follows_the_shortfall(session):
    rounds, errors = after(session, 256)[0], np.full(64, 0.03)
    assert (
        256 <= rounds.for_tolerance(errors, 0.02, 10**6) < rounds.for_tolerance(errors, 0.01, 10**6)
    )
    assert rounds.for_tolerance(errors, 0.01, 500) is None


def test_a_hopeless_tolerance_is_refused_early_with_one_that_is_met(session):
    with pytest.raises(sme.ToleranceError, match="32,768 probes") as refusal:
        after(session, 1024)[0].for_tolerance(np.full(64, 0.03), 1e-6, 10**6)
    assert refusal.value.fixes[0].options["rtol"] >= 0.03


def test_doubts_take_probes_only_where_those_are_cheaper(session):
    rounds = after(session, 64)[0]
    assert rounds.for_doubts(lambda shrinking: 20, 0.5) == (0, 20)
    count, cost = rounds.for_doubts(lambda shrinking: 5000 if shrinking > 0.5 else 0, 0.5)
    assert 192 <= count <= 384 < cost + 100 < 1000
    assert rounds.for_doubts(lambda shrinking: MAX_PROBES + 1, 0.5) == (0, np.inf)
