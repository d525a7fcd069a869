"""Loads a researcher's script for the command line, and explains its mistakes."""

import difflib
import inspect
import re
import runpy
import sys
import traceback
from pathlib import Path

import tripletlab
from tripletlab.design.observers import Observer
from tripletlab.errors import InputError
from tripletlab.experiment import Experiment, Folder

_UNKNOWN_OPTION = re.compile(r"(\w+)(?:\.__init__)?\(\) got an unexpected keyword argument '(\w+)'")
_UNKNOWN_NAME = re.compile(r"No tripletlab attribute (\w+)")


def read_script(path: Folder) -> tuple[Experiment, Observer | None]:
    """The ``experiment`` that a script defines, and its simulated ``observer`` if it has one."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no script at {path}. Check the path and the current folder.")
    sys.path.insert(0, str(path.resolve().parent))  # as when Python runs it
    try:
        names = runpy.run_path(str(path), run_name="experiment_script")
    except (InputError, TypeError, AttributeError) as error:
        if not (explanation := _explain(error)):
            raise
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        raise InputError(f"{path}, line {lines[-1]}: {explanation}") from error
    if not isinstance(names.get("experiment"), Experiment):
        raise InputError(f"{path} must define, at its top level: experiment = tl.Experiment(...)")
    return names["experiment"], names["observer"] if callable(names.get("observer")) else None


def load_script(path: Folder) -> Experiment:
    return read_script(path)[0]


def _explain(error: Exception) -> str | None:
    if isinstance(error, InputError):
        return str(error)
    if match := _UNKNOWN_NAME.match(str(error)):
        nearest = difflib.get_close_matches(match[1], dir(tripletlab), 1, cutoff=0)[0]
        return f"There is no tl.{match[1]}. Did you mean tl.{nearest}?"
    if (match := _UNKNOWN_OPTION.match(str(error))) and match[1] in dir(tripletlab):
        options = ", ".join(inspect.signature(getattr(tripletlab, match[1])).parameters)
        return f"{match[1]} has no option {match[2]!r}. Its options are: {options}."
    return None
