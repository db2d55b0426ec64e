"""The one exception family. A message gives the file, the fault and the fix."""

import sys
from importlib.util import find_spec


class CoronariaError(Exception):
    """A fault that the user can mend; the command prints it as one line."""


class InputError(CoronariaError):
    """A file is missing, cut, ambiguous or past a limit."""


class UsageError(CoronariaError):
    """The call itself is wrong; the command exits with status 2."""


def require_extra(extra: str, module: str) -> None:
    """Name the extra and its install command when `module` is not installed."""
    if find_spec(module) is None:
        # This interpreter's pip finds coronaria installed, whatever its source, and adds only the extra.
        command = f'{sys.executable} -m pip install "coronaria[{extra}]"'
        raise UsageError(f"this needs the extra '{extra}'; run: {command}")
