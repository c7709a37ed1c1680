"""Exceptions and warnings. The command line prints each as one line."""


class XlfastError(Exception):
    """A problem that the user can fix; the command line exits with status 2."""


class InputError(XlfastError, ValueError):
    """An argument or a combination of inputs that cannot be used."""


class FormatError(InputError):
    """A file that cannot be read; the message names the file, the line and the cause."""


class DeviceError(XlfastError, RuntimeError):
    """A device or micro-kernel that this machine or build does not have."""


class MissingExtraError(XlfastError, ImportError):
    """A feature whose optional dependencies are not installed."""


class XlfastWarning(UserWarning):
    """Something was odd, and the work went on."""
