"""Spread independent jobs over this computer's cores or over a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any, TypeVar

from tqdm import tqdm

from tripletlab.errors import InputError, check_count, import_extra

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    cluster: Any = None,
    description: str = "",
) -> Iterator[Result]:
    """Yield ``function(item)`` for each item, in order, and show the progress.

    ``jobs`` is the number of processes, by default one a core. ``cluster`` is the address of a
    Dask scheduler, or a ``distributed.Client``; its workers need the same version of tripletlab.
    """
    items = list(items)
    if jobs is not None:
        check_count("jobs", jobs)
    results: Iterable[Result]
    if cluster is not None:
        results = _on_cluster(function, items, cluster)
    elif jobs == 1 or len(items) < 2:
        results = map(function, items)
    else:
        from joblib import Parallel, cpu_count, delayed

        parallel = Parallel(min(jobs or cpu_count(), len(items)), return_as="generator")
        results = parallel(map(delayed(function), items))
    yield from tqdm(results, description, len(items), leave=False, disable=len(items) < 2 or None)


def _on_cluster(
    function: Callable[[Item], Result], items: list[Item], cluster: Any
) -> Iterator[Result]:
    distributed = import_extra("distributed", "cluster")
    with ExitStack() as stack:
        client = cluster
        try:
            if not isinstance(cluster, distributed.Client):
                client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
            client.wait_for_workers(1, timeout=600)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot use the Dask cluster {cluster}: {error}. Start its scheduler and workers, "
                "or leave out --cluster to work on this computer."
            ) from error
        for future in client.map(function, items, pure=False):
            yield future.result()
