"""Choose the data folder, and open the store in it."""

import logging
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import platformdirs

from sme.errors import InputError
from sme.server.settings import GIBIBYTE, Settings
from sme.server.storage.index import FILE_NAME, InUseError
from sme.server.storage.store import Store

log = logging.getLogger(__name__)


@contextmanager
def open_store(settings: Settings, port: int) -> Iterator[Store]:
    """The given folder, or the default one.

    A second server gets a folder named after its port, and comes back to it at its next start.
    """

    def at(folder: Path) -> Store:
        return Store(folder.absolute(), settings.quota * GIBIBYTE, settings.cache * GIBIBYTE)

    def default() -> Store:
        own = usual.with_name(f"server-{port}")
        if not own.exists():
            with suppress(InUseError):
                return at(usual)
        return at(own)

    usual = platformdirs.user_data_path("sme", appauthor=False) / "server"
    with ExitStack() as stack:
        try:
            store = at(settings.data_dir.expanduser()) if settings.data_dir else default()
        except (OSError, sqlite3.Error) as error:
            fault = f"{settings.data_dir or usual}: cannot keep data here ({error})."
            if settings.data_dir or _has_data(usual):
                raise InputError(f"{fault} Repair it, or give another --data-dir.") from None
            log.warning(f"{fault} What is stored ends with this server. Give a --data-dir.")
            store = at(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sme-"))))
        with closing(store):
            yield store


def _has_data(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / FILE_NAME).exists()
    return False
