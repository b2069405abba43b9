"""The command line."""

import atexit
import gc
import io
import logging
import sys


def main() -> None:
    for stream in sys.stdout, sys.stderr:  # a pipe's encoding may lack β and λ
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Modules hold no garbage, and searching them for it takes a fifth of a short run.
    gc.disable()
    from sme.cli.commands import application
    from sme.cli.files import note
    from sme.cli.flags import as_flag
    from sme.errors import InputError, SmeError, spell

    app = application(sys.argv[1] if sys.argv[1:] else None)
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)

    notes = logging.StreamHandler()
    notes.setFormatter(logging.Formatter("sme: %(message)s"))
    logging.getLogger("sme").addHandler(notes)
    try:
        app()
    except SmeError as error:
        note(f"sme: {spell(error.parts, as_flag)}")
        sys.exit(2 if isinstance(error, InputError) else 1)
