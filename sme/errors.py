"""The errors that sme raises on purpose. Each message names the cause and the way out."""

from http import HTTPStatus

PROBLEM_MEDIA_TYPE = "application/problem+json"  # RFC 9457


class SmeError(Exception):
    """The base of every error below. `status` is the server's answer to it."""

    status = HTTPStatus.INTERNAL_SERVER_ERROR

    @classmethod
    def problem_type(cls) -> str:
        return f"urn:sme:{cls.__name__}"


class InputError(SmeError, ValueError):
    """The graph, the matrix or an option is wrong."""

    status = HTTPStatus.BAD_REQUEST


class LimitError(InputError):
    """The input is well formed, but past a stated limit."""

    status = HTTPStatus.UNPROCESSABLE_ENTITY


class ToleranceError(LimitError):
    """The requested accuracy cannot be reached within the work limit."""


class DeviceError(SmeError, RuntimeError):
    """A device cannot run the job."""

    status = HTTPStatus.SERVICE_UNAVAILABLE


class NotFoundError(InputError):
    """The server has no such graph, job or result."""

    status = HTTPStatus.NOT_FOUND


class ServerError(SmeError, RuntimeError):
    """The client's server cannot be reached, refuses it, or fails."""


class BusyError(ServerError):
    """The server's queue is full."""

    status = HTTPStatus.TOO_MANY_REQUESTS


class CancelledError(ServerError):
    """Somebody cancelled the job."""

    status = HTTPStatus.CONFLICT


class StorageError(ServerError):
    """The server's quota is used up, or its disk takes no more."""

    status = HTTPStatus.INSUFFICIENT_STORAGE


def from_problem_type(problem_type: str | None) -> type[SmeError]:
    """The class that a server's problem document stands for."""
    kinds = [SmeError]
    for kind in kinds:
        if kind.problem_type() == problem_type:
            return kind
        kinds += kind.__subclasses__()
    return ServerError
