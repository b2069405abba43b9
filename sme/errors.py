"""The errors that sme raises on purpose. Each message names the cause and the way out."""


class SmeError(Exception):
    """The base of every error below."""


class InputError(SmeError, ValueError):
    """The graph, the matrix or an option is wrong."""


class LimitError(InputError):
    """The input is well formed, but past a stated limit."""


class ToleranceError(LimitError):
    """The requested accuracy cannot be reached within the work limit."""


class DeviceError(SmeError, RuntimeError):
    """A device cannot run the job."""
