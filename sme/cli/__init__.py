"""The command line."""

import logging
import sys

from sme.cli.commands import application
from sme.cli.files import note
from sme.cli.flags import respell
from sme.errors import InputError, SmeError


def main() -> None:
    notes = logging.StreamHandler()
    notes.setFormatter(logging.Formatter("sme: %(message)s"))
    logging.getLogger("sme").addHandler(notes)
    try:
        application(sys.argv[1] if sys.argv[1:] else None)()
    except SmeError as error:
        note(f"sme: {respell(str(error))}")
        sys.exit(2 if isinstance(error, InputError) else 1)
