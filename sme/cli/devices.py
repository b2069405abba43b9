"""The commands on devices."""

import json
from collections.abc import Sequence
from typing import Annotated

import typer

from sme import backends
from sme.cli.files import note
from sme.cli.flags import AsJson


def devices(
    as_json: AsJson = False,
    sensors: Annotated[
        bool, typer.Option("--sensors", help="List the power sensors instead.")
    ] = False,
) -> None:
    """List the devices. The first that works is the default."""
    found = _sensors() if sensors else backends.devices()
    if as_json:
        print(json.dumps([_facts(each) for each in found]))
    else:
        for each in found:
            print(each)


def _sensors() -> Sequence[object]:
    from sme.energy.sensors import find_sensors

    found, advice = find_sensors()
    for line in advice:
        note(line)
    return found


def _facts(record: object) -> dict[str, object]:
    return {name: fact for name, fact in vars(record).items() if name not in ("read", "wraps_at")}
