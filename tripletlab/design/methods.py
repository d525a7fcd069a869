"""How a script's choices get into the methods paragraph: each describes itself."""

from collections.abc import Sequence
from typing import Any

from tripletlab.design.presentations import Presentation
from tripletlab.design.selection import Selection
from tripletlab.design.tasks import Task


def own_words(choice: object, base: type, *facts: Any) -> Any:
    """What the ``methods_text`` of a choice's own class says, or else the default of ``base``.

    A subclass may behave differently, so what its parent says of itself is not taken over.
    """
    return vars(type(choice)).get("methods_text", vars(base)["methods_text"])(choice, *facts)


def describe_choices(
    task: Task | None,
    presentation: Presentation | None,
    selection: Selection | None,
    kinds: Sequence[str],
) -> dict[str, Any]:
    """The words that a session stores as ``design["methods"]``. ``kinds`` are the stimuli's."""
    return {
        "task": own_words(task, Task, kinds) if task else [],
        "presentation": own_words(presentation, Presentation),
        "trials": own_words(selection, Selection),
    }
