"""Exceptions and warnings. The command line prints each as one line."""

import re

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f]")


class XlfastError(Exception):
    """A problem that the user can fix; the command line exits with status 2."""

    def __str__(self) -> str:
        """A message may quote a file, whose control characters must not reach a terminal."""
        return _CONTROL.sub(lambda found: repr(found[0])[1:-1], super().__str__())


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
