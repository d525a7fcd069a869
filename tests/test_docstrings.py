import doctest
import inspect
import re

import pytest

import tripletlab as tl

PUBLIC = {name: getattr(tl, name) for name in tl.__all__}
MAIN_METHODS = {
    f"{owner}.{name}": getattr(PUBLIC[owner], name)
    for owner, names in {
        "Experiment": ["run", "simulate"],
        "Stimuli": ["from_words", "from_colours", "from_arrays", "from_sounds"],
        "Responses": ["join", "take"],
    }.items()
    for name in names
}


def unexplained(subject):
    """The arguments that have no entry with a description under Parameters."""
    if isinstance(subject, type) and issubclass(subject, Exception):
        return []
    text = inspect.cleandoc(subject.__doc__)
    section = re.search(r"^Parameters\n-+\n(.*?)(?=^\w[^\n]*\n-{3,}$|\Z)", text, re.M | re.S)
    entries = re.findall(r"^([\w*, ]+?)(?: : .*)?\n {4}\S", section[1] if section else "", re.M)
    explained = set(re.findall(r"\w+", " ".join(entries))) | {"self"}
    return [name for name in inspect.signature(subject).parameters if name not in explained]


def test_a_missing_or_bare_entry_is_noticed():
    def function(a, b, c, d, **e):
        """Do something.

        Parameters
        ----------
        a, b : int
            Explained.
        c : int

        Returns
        -------
        d : int
            Not the argument.
        """

    assert unexplained(function) == ["c", "d", "e"]


def test_help_explains_every_argument():
    missing = {name: unexplained(subject) for name, subject in (PUBLIC | MAIN_METHODS).items()}
    assert {name: arguments for name, arguments in missing.items() if arguments} == {}


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in PUBLIC[name].__doc__])
def test_the_examples_give_what_they_say(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, None)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert not doctest.DocTestRunner(optionflags=flags).run(example).failed
