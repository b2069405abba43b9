from itertools import islice

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import sme
from sme.linalg.bounds import brackets, checked_bounds, gershgorin, perron_brackets
from tests.truth import adjacency, with_spectrum

SPECTRA = {
    "even": np.linspace(-3, 5, 300),
    "a hidden outlier": np.r_[np.linspace(0, 1, 299), 1.02],
    "graded": np.geomspace(1e-3, 1e3, 300),
    "tiny": 1e-100 * np.linspace(-1, 2, 300),
}


@pytest.mark.parametrize("values", SPECTRA.values(), ids=SPECTRA)
def test_every_bracket_holds_and_they_close_in(values, session):
    slack = 1e-12 * np.ptp(values)
    for inner, outer, _ in (found := list(islice(brackets(with_spectrum(values)[0], session), 25))):
        assert outer[0] - slack <= values.min() <= inner[0] + slack
        assert inner[1] - slack <= values.max() <= outer[1] + slack
    assert found[-1].looseness < 0.01


def test_a_second_call_gives_the_same_brackets_and_goes_on(session):
    matrix = with_spectrum(SPECTRA["even"])[0]
    first, again = (list(islice(brackets(matrix, session), count)) for count in (5, 8))
    assert again[:5] == first
    assert again == list(islice(brackets(matrix.copy(), session), 8))


def test_a_small_component_with_the_largest_eigenvalue_is_not_missed(session):
    matrix = sp.block_diag([adjacency(nx.cycle_graph(50_000)), 1.001 * np.ones((2, 2))], "csr")
    assert all(
        low - 1e-9 <= 2.002 <= high + 1e-9
        for low, high in islice(perron_brackets(matrix, session), 30)
    )


@pytest.mark.parametrize("normed", [False, True])
@pytest.mark.parametrize("graph", [nx.barabasi_albert_graph(9000, 3, 0), nx.star_graph(8999)])
def test_a_laplacians_discs_start_at_zero(graph, normed):
    matrix = sp.csr_array(sp.csgraph.laplacian(adjacency(graph), normed))
    assert gershgorin(matrix / matrix.trace())[0] == 0
    assert gershgorin(matrix - 1e-9 * sp.eye_array(9000))[0] < 0


def test_given_bounds_are_checked(session):
    matrix = with_spectrum(SPECTRA["even"])[0]
    assert checked_bounds(matrix, session, (-3, 5)) == (-3, 5)
    with pytest.raises(sme.InputError, match="too narrow"):
        checked_bounds(matrix, session, (-3, 4.99))
