"""The command that writes node features."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from sme import export
from sme.cli.files import note, read, writing
from sme.cli.flags import File, with_flags
from sme.measures.features import FeatureOptions, compute_features
from sme.results import display


@with_flags
def features(
    file: File,
    options: FeatureOptions,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="A .npy file of the rows, or .npz with the labels as well."
        ),
    ],
) -> None:
    """Describe each node by centralities, return probabilities and heat kernels."""
    with writing(output, (".npy", ".npz"), [file]) as stream:
        result = compute_features([read(file, options)], options)[0]
        note(result.describe())
        if output.suffix.lower() == ".npz":
            export.write([export.Entry(result)], stream, ".npz")
        else:
            np.save(stream, result.values)
            if not np.array_equal(result.nodes, np.arange(len(result.nodes))):
                first = ", ".join(map(display.harmless, result.nodes[:3]))
                note(
                    f"The rows follow the file's order of nodes: {first}, … A .npz names them all."
                )
