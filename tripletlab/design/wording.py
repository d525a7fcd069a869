"""The sentences that the observer reads, apart from the script's own prompt and instructions."""

from tripletlab.design.keys import Keys
from tripletlab.design.protocol import Protocol
from tripletlab.design.tasks import Task

PRACTICE = "First, some practice."
PRACTICE_AGAIN = "You got {right} of {total} right. Let us practise once more."
PRACTICE_OVER = "That was the practice. Now the experiment begins."
PRACTICE_FAILED = "Please call the experimenter."
MOVE_HEAD = "Move your head to go on."
RIGHT, WRONG, TOO_SLOW = "Correct", "Not this time", "Too slow"
BREAK = "That was block {block} of {blocks}. Take a break."
PAUSED = "Paused."
THANKS = "That was the last trial. Thank you!"

_SPOKEN = {"left": "←", "right": "→", "up": "↑", "down": "↓"}


def proceed_hint(keys: Keys) -> str:
    return f"Press {_name(keys.proceed)} to go on."


def answer_hint(task: Task, keys: Keys, replay: bool) -> str:
    names = [_name(key) for key in keys.for_options(task.n_options)][: task.n_options]
    picks, points = task.question.picks, keys.points(task.n_options)
    if graded := task.question.graded:
        named = graded.named_levels(task.n_options).items()
        hint = f"{keys.click} a number: " if points else ""
        hint += ", ".join(f"{o + 1 if points else names[o]} = {words}" for o, words in named) + "."
    elif picks > 1:
        hint = f"{keys.click} your {picks} choices, then press {_name(keys.proceed)}."
        hint += " Pick one again to undo it."
    elif points:
        hint = f"{keys.click} your choice."
    else:
        hint = f"Press {', '.join(names[:-1])} or {names[-1]}."
    return f"{hint} {_name(keys.replay)} repeats the trial." if replay else hint


def key_page(task: Task, keys: Keys, protocol: Protocol) -> str:
    lines = [task.prompt, answer_hint(task, keys, protocol.replay)]
    if protocol.deadline is not None:
        lines.append(f"Answer within {protocol.deadline:g} seconds.")
    lines.append(f"{_name(keys.pause)} pauses. {_name(keys.stop)} stops and saves.")
    return "\n\n".join(lines)


def _name(key: str) -> str:
    return _SPOKEN.get(key, key.capitalize())
