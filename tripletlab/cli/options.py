"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click


def spreading(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add ``--jobs`` and ``--cluster``, the arguments of `tripletlab.analysis.parallel.spread`."""
    jobs = click.option("--jobs", type=click.IntRange(1), help="Processes [default: one a core].")
    cluster = click.option("--cluster", metavar="ADDRESS", help="Work on this Dask scheduler.")
    return jobs(cluster(command))
