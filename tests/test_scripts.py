import pytest

import tripletlab as tl
from tripletlab.scripts import read_script

SCRIPT = """import tripletlab as tl
observer = "p01"
experiment = tl.Experiment("x", tl.hue_circle(5), tl.Triplet(), tl.RandomTrials(9), tl.Sequential())
"""


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("Sequential()", "Sequential(durration=1)", "line 3: .*options are: duration, fade, gap"),
        ("Triplet", "Tripplet", r"line 3: .*Did you mean tl\.Triplet\?"),
        ("circle(5)", "circle(2)", "line 3: .*Add stimuli"),
        ("experiment =", "study =", "must define"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_remedy(tmp_path, right, wrong, message):
    (tmp_path / "script.py").write_text(SCRIPT.replace(right, wrong))
    with pytest.raises(tl.InputError, match=message):
        read_script(tmp_path / "script.py")


def test_a_participants_name_is_not_taken_for_a_simulated_observer(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    assert read_script(tmp_path / "script.py")[1] is None
