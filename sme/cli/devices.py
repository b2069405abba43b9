"""The commands on devices."""

import dataclasses
import json

from sme import backends
from sme.cli.results import AsJson


def devices(as_json: AsJson = False) -> None:
    """List the devices. The first that works is the default."""
    found = backends.devices()
    if as_json:
        print(json.dumps([dataclasses.asdict(device) for device in found]))
    else:
        print(*found, sep="\n")
