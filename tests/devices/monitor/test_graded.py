import pytest

import tripletlab as tl
from tests.devices.monitor import desk
from tests.devices.monitor.test_sessions import STIMULI, Watched
from tests.graded import graded_triplet


@pytest.mark.usefixtures("window_process")
def test_a_response_type_of_ones_own_is_answered_by_key_and_by_click(tmp_path):
    def answer(number, seen, places):
        assert len(seen) == 3 and len(places) == 7
        assert max(y for _, y, *_ in places[3:]) < min(y - h / 2 for _, y, _, h in places[:3])
        if number:
            desk.click(*places[3 + number][:2])
        else:
            desk.xdotool("key 4")

    monitor = Watched(window=desk.WINDOW, answer=answer)
    study = tl.Experiment("graded", STIMULI, graded_triplet(), tl.RandomTrials(3), display=monitor)
    assert "1 = left much more alike, 2 = left a little, 3 = right" in study.screens()[-1].hint

    session = study.run("p01", tmp_path)

    assert list(session.trials["level"]) == [4, 2, 3]
    assert list(session.responses.ratings) == pytest.approx([1, 1 / 3, 2 / 3])
    assert "4 (right much more)" in session.report.read_text(encoding="utf-8")
