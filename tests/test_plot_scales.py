import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

import sme
from sme import plots
from sme.cli.files import plotting


@pytest.mark.parametrize(("sizes", "scale"), [([4], "linear"), ([90], "log"), ([90, 4], "log")])
def test_only_large_counts_get_a_logarithmic_axis(sizes, scale):
    ax = Figure().subplots()
    for size in sizes:
        result = sme.spectrogram(nx.star_graph(size))
        result.plot(ax)
    assert ax.get_yscale() == scale
    assert ax.get_ylim()[1] >= max(sizes) - 1
    assert "log scale" in result.table()


def test_missing_letters_get_one_note(tmp_path, capsys):
    with plotting(tmp_path / "plot.png", []) as ax:
        plots.ranking(["東京", "大阪"], np.ones(2), ax)
    assert capsys.readouterr().err.count("\n") == 1
