"""Every sentence must be true of the data that were recorded, however odd the session."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import tripletlab as tl
from tests.analysis.made_up import answered_trials, observed, recording_of, true_scale
from tests.analysis.typed import mismatches
from tests.sessions import Scripted, answering, experiment, failing_after, nearest
from tripletlab.analysis.doubts import find_doubts
from tripletlab.analysis.finding import state_finding
from tripletlab.analysis.gathering import Unit
from tripletlab.analysis.group import GroupOptions, compute_group
from tripletlab.analysis.group_words import describe_group
from tripletlab.analysis.participant import Options, compute_results, write_results
from tripletlab.analysis.procedure import describe_procedure
from tripletlab.design.presentations import Presentation
from tripletlab.design.selection import Picker, Selection
from tripletlab.design.tasks import Task
from tripletlab.inference.behaviour import keeps_to_one_answer, usual_answer
from tripletlab.inference.timing import summarize_timing
from tripletlab.report.sections.quality import quality_blocks
from tripletlab.report.sections.timing import timing_blocks
from tripletlab.results.group import GroupResults
from tripletlab.scaling import questions
from tripletlab.storage.merging import merge
from tripletlab.storage.recording import numbered

QUICK = Options(max_dim=2)


def procedure(recording):
    return " ".join(describe_procedure(recording, "sessions"))


def run(out, react, display=Scripted, **choices):
    return experiment(display=display(react), **choices).run("p", out, analyze=False).recording


def timing_text(recording):
    return timing_blocks({"timing": summarize_timing(recording), "simulated": False})[0]


def page_text(results, out):
    page = write_results(results, out).read_text(encoding="utf-8")
    return re.sub(r"<[^>]+>", " ", re.sub(r"(?s)<style.*?</style>", "", page))


def stopping_after(count):
    trials = iter(range(count))

    def react(screen, frames):
        if screen.awaits == "answer" and frames == 20:
            return ["escape" if next(trials, None) is None else "left"]

    return react


def test_an_answer_that_ends_the_display_is_described_and_is_no_timing_error(tmp_path):
    recording = run(tmp_path, answering("left", after=99), presentation=tl.Simultaneous(3.6))
    assert "shown together for 3.6 s, unless the trial ended first" in procedure(recording)
    assert "ended 12 of the 12 presentations sooner, after 1 s" in procedure(recording)
    timing = summarize_timing(recording)
    assert timing["duration_error_ms"] is None and timing["trials_cut_short"] == 12


def test_a_replay_is_no_timing_error_but_a_stall_is(tmp_path):
    def react(screen, frames):
        if screen.awaits == "answer":
            return {10: [tl.Keys().replay], 39: [0.05], 60: ["left"]}.get(frames)

    choices = {"presentation": tl.Simultaneous(0.3), "protocol": tl.Protocol(replay=True)}
    recording = run(tmp_path, react, **choices)
    assert summarize_timing(recording)["duration_error_ms"] == pytest.approx(
        {"median": 50, "worst": 50}
    )
    assert "replayed 12 main trials" in procedure(recording)


def test_a_duration_that_the_display_cannot_give_is_reported_as_measured(tmp_path):
    recording = run(tmp_path, answering("left"), presentation=tl.Sequential(0.004, fade=0))
    assert "meant to be shown one after another for 0.004 s" in procedure(recording)
    assert "in fact lasted 0.01 s" in procedure(recording)


def test_a_stopped_and_resumed_session_gives_the_blocks_and_displays_that_it_had(tmp_path):
    protocol = tl.Protocol(blocks=4)
    text = procedure(run(tmp_path, stopping_after(5), protocol=protocol))
    assert "run in 2 blocks" in text and "stopped after 5 of the 12 main trials" in text

    display = Scripted(answering("left"))
    display.frame_rate = 50.0
    resumed = experiment(display=display, protocol=protocol).run("p", tmp_path, analyze=False)
    text = procedure(resumed.recording)
    assert "run in 4 blocks" in text and "resumed once" in text and "stopped" not in text
    assert "In 5 of the 12 trials, the display was Scripted(), at 100 Hz" in text
    assert "In 7 of the 12 trials, the display was Scripted(), at 50 Hz" in text
    assert "100.0 Hz and 50.0 Hz" in timing_text(resumed.recording)


def test_a_session_without_trials_or_a_record_of_its_display_still_gets_its_report(tmp_path):
    empty = run(tmp_path / "empty", stopping_after(0))
    assert "stopped after 0 of the 12" in page_text(compute_results(empty), tmp_path)
    whole = run(tmp_path / "whole", answering("left"))
    whole.sessions[0]["openings"].clear()
    assert "Hz" not in page_text(compute_results(whole), tmp_path)


def test_only_the_session_that_was_stopped_is_said_to_be(tmp_path):
    whole = experiment().simulate(nearest, out=tmp_path, analyze=False)
    with pytest.raises(KeyError):
        experiment().simulate(failing_after(3, KeyError()), out=tmp_path, seed=2, analyze=False)
    stopped = tl.open_session(sorted(whole.path.parents[1].glob("*/session.h5"))[-1])
    text = procedure(merge([whole.recording, stopped.recording]))
    assert "In session 2, testing was stopped after 3 of the 12" in text
    assert text.count("drawn at random") == 1 and "In session 1" not in text


def test_early_stopping_is_described(tmp_path):
    design = experiment(
        stimuli=tl.Stimuli.from_words(list("abcdef")), trials=tl.ActiveTrials(2000, precision=0.25)
    )
    session = design.simulate(nearest, out=tmp_path, analyze=False)
    assert f"ended after {len(session.trials)} of at most 2,000" in procedure(session.recording)


@pytest.mark.parametrize("counted_against", [50.0, 100.0])
def test_a_headset_at_half_its_rate_is_said_to_miss_half_its_frames(counted_against, tmp_path):
    class Slow(Scripted):
        frame_rate = counted_against

        def describe(self):
            return {"refresh_rate": 100.0}

    def react(screen, frames):
        return [0.01, *(answering("left", after=50)(screen, frames) or ["space"])]

    recording = run(tmp_path, react, Slow)
    assert summarize_timing(recording)["dropped_share"] == pytest.approx(0.5, abs=0.02)
    assert "refreshed at 100.0 Hz. It dropped" in timing_text(recording)
    assert re.search("during trials, (49|50)% got no new frame", procedure(recording))


@dataclass(frozen=True)
class WidestGap(Task):
    prompt: str = "Which neighbours differ most?"
    ordered: bool = True
    question = questions.Question("gap", 3, ((0,), (2,)), ((0, 1), (1, 2)), picks_farthest=True)
    cells = ((-1, 0), (0, 0), (1, 0))


@dataclass(frozen=True)
class Flash(Presentation):
    seconds: float = 0.1

    def timeline(self, task, trial):
        return tl.Simultaneous(self.seconds).timeline(task, trial)


class Three(Selection, Picker):
    def count(self, task, stimuli):
        return 3

    def start(self, task, stimuli, seed, earlier):
        self.task = task
        return self

    def describe(self):
        return {}

    def next(self, history):
        return self.task.trial((0, 1, 2 + len(history)))


def test_choices_of_the_users_own_are_named_and_nothing_is_made_up(tmp_path):
    choices = {"task": WidestGap(), "presentation": Flash(), "trials": Three()}
    text = compute_results(run(tmp_path, answering("left"), **choices))["methods"]["text"]
    assert "chose 1 of 2 options" in text and "reference" not in text and "overlapped" not in text
    assert "Flash(seconds=0.1), and each presentation lasted 0.1 s" in text
    assert "chosen by Three(n=3)" in text


def test_choices_of_the_users_own_can_describe_themselves(tmp_path):
    class Gaps(WidestGap):
        def methods_text(self, kinds):
            return [f"The {kinds[0]}s stood in a row."]

    class Briefly(Flash):
        def methods_text(self):
            return "in a flash"

    class First(Three):
        def methods_text(self):
            return ["The first three trials were used."]

    class Projector(Scripted):
        def methods_text(self, found, kinds):
            return [f"A projector ran at {found['frame_rate']:g} Hz."]

    choices = {"task": Gaps(), "presentation": Briefly(), "trials": First()}
    text = procedure(run(tmp_path, answering("left"), Projector, **choices))
    assert "The words stood in a row. A trial's stimuli were shown in a flash, and each" in text
    assert "The first three trials were used. A projector ran at 100 Hz." in text


def test_a_subclass_does_not_inherit_sentences_that_may_be_false_of_it(tmp_path):
    class AnyOrder(tl.Triad):
        roles = ((0, 1, 2),)

    class Together(tl.Sequential):
        def timeline(self, task, trial):
            return tl.Simultaneous(0.1).timeline(task, trial)

    text = procedure(run(tmp_path, answering("left"), task=AnyOrder(), presentation=Together()))
    assert "lay between" not in text and "one after another" not in text


@pytest.mark.parametrize(
    "choices",
    [
        {"task": tl.Triad(), "presentation": tl.Sequential(0.1, 0.05, 0.1)},
        {"task": tl.Quadruplet(ordered=True), "trials": tl.ListedTrials([list("abcd")])},
        {"task": tl.PairRating(levels=2), "presentation": tl.Simultaneous(0.1)},
        {"trials": tl.ActiveTrials(3, precision=0.2)},
    ],
)
def test_a_session_that_stored_no_words_gets_the_same_paragraph(choices, tmp_path):
    recording = run(tmp_path, answering("left"), **choices)
    stored = procedure(recording)
    del recording.sessions[0]["design"]["methods"]
    del recording.sessions[0]["openings"][0]["display"]["methods"]
    assert procedure(recording) == stored


@pytest.fixture(scope="module")
def ordinary():
    return compute_results(observed(10, 1, 300), QUICK)


def test_a_matrix_has_no_trials_no_drift_and_no_stimulus_to_blame(tmp_path):
    rng = np.random.default_rng(0)
    distances = pdist(true_scale(16, 2)) * rng.uniform(0.75, 1.25, 120)
    np.savetxt(tmp_path / "m.csv", squareform(distances), delimiter=",")
    (recording,) = tl.import_tables(tmp_path / "m.csv", task="matrix", identical=0)
    results = compute_results(recording, Options(max_dim=3))
    assert results["finding"][0] == "The matrix's scale has 2 dimensions."
    assert results["violations"]["suspects"] and results["behaviour"]["drift"] is None
    text = page_text(results, tmp_path / "out")
    assert not re.search("(?i)(more|further|each|answered) trial|drift|conflict", text)


def test_a_sorted_table_has_no_drift_and_gets_no_advice(ordinary):
    trials = observed(10, 1, 300).trials.sort_values("stimulus_1")
    results = compute_results(recording_of(trials, 10), QUICK)
    assert results["behaviour"]["drift"] is None and "trials" not in " ".join(results["finding"])
    assert ordinary["behaviour"]["drift"] and "More trials" in ordinary["finding"][-1]


@pytest.mark.parametrize(
    ("p_value", "large", "words"),
    [(1e-4, True, "A clear"), (1e-4, False, "A clear but small"), (0.004, True, "A possible")],
)
def test_the_words_for_bias_and_drift_agree_with_their_figures(ordinary, p_value, large, words):
    behaviour = ordinary["behaviour"]
    sides = behaviour["side_bias"] | {"p_value": p_value, "biased": large}
    course = behaviour["drift"]["agreement"] | {"p_value": p_value, "sizeable": large}
    changed = behaviour | {"side_bias": sides, "drift": behaviour["drift"] | {"agreement": course}}
    readings = " ".join(row[2] for row in quality_blocks(ordinary | {"behaviour": changed})[0].rows)
    assert f"{words} bias" in readings and f"{words} drift" in readings


def test_chains_that_did_not_mix_give_no_verdict(ordinary):
    stability = ordinary["stability"] | {"abandoned": {"r_hat": 1.5}, "expected_error": 0.05}
    text = " ".join(state_finding(ordinary | {"stability": stability}))
    assert "fairly well" not in text and "did not mix" in text


def test_a_near_tie_between_dimensions_is_named(ordinary):
    def finding(gain):
        gains = [{"dimension": 2, "gain": gain, "needed": 10}]
        tests = {"likelihood": ordinary["dimension_tests"]["likelihood"] | {"gains": gains}}
        return " ".join(state_finding(ordinary | {"dimension_tests": tests}))

    assert "2 dimensions is nearly as likely" in finding(9.5) and "nearly" not in finding(8)


def with_one_answer(trials, question, share):
    columns = numbered("option", question.picks) or ["rating"]
    exceptions = round((1 - share) * len(trials))
    trials = trials.copy()
    trials.loc[exceptions:, columns] = list(range(question.picks)) or [0.5]
    return trials


def in_stimulus_order(scale, count, question, noise):
    """Trials whose stimuli always ascend, so that a scale can predict any one key."""
    shown = np.random.default_rng(0).random((count, len(scale))).argsort(axis=1)
    shown = np.sort(shown[:, : question.size], axis=1)
    responses = tl.AdditiveObserver(scale, noise, seed=0).respond(question, shown)
    columns = numbered("stimulus", question.size) + numbered("option", question.picks)
    trials = pd.DataFrame(np.hstack([shown, responses.picked]), columns=columns)
    return trials.assign(kind="main", answered=True)


@pytest.mark.parametrize("share", [1, 0.9])
@pytest.mark.parametrize(
    "question",
    [
        questions.TRIPLET,
        questions.QUADRUPLET,
        questions.ODD_ONE_OUT,
        questions.MOST_CENTRAL,
        questions.from_reference(4, 2),
        questions.from_reference(4, 2, ranked=False),
        questions.PAIR_RATING,
    ],
    ids=lambda question: question.name,
)
def test_one_key_gives_no_scale(question, share):
    if question.picks:
        trials = in_stimulus_order(true_scale(8, 1), 150, question, noise=1e6)
    else:
        trials = answered_trials(true_scale(8, 1), 150, question, noise=1e6)
    recording = recording_of(with_one_answer(trials, question, share), 8, question)
    results = compute_results(recording, Options(max_dim=1))
    assert results["scale"] is None and re.match("There is one (key|rating)", results["problem"])
    assert results["doubts"][0] == "keeps to one answer" and not results["behaviour"]["guessing"]


def test_nearly_always_one_answer_still_gives_a_scale_that_predicts_the_exceptions():
    steep = 1.4 ** np.arange(10.0)[:, None]
    trials = in_stimulus_order(steep, 600, questions.QUADRUPLET, noise=0.001)
    kinds = np.repeat(np.arange(11.0), 4)[:, None]  # only stimuli of one kind are at all alike
    ratings = answered_trials(kinds, 1200, questions.PAIR_RATING, noise=0)
    ratings["rating"] = np.sign(ratings["rating"])
    for recording in (
        recording_of(trials, 10, questions.QUADRUPLET),
        recording_of(ratings, 44, questions.PAIR_RATING),
    ):
        accuracy = tl.assess(recording.responses, 1, random_state=0).quality.test_accuracy
        assert usual_answer(recording)["share"] > 0.9
        assert not keeps_to_one_answer(recording, accuracy)


@pytest.mark.parametrize("reverse", [False, True])
def test_an_ordered_design_claims_only_what_it_can_show(reverse, tmp_path):
    root = np.sqrt(np.arange(10.0))[:, None]
    trials = in_stimulus_order(root, 200, questions.QUADRUPLET, noise=0.3)
    if reverse:
        trials["option_1"] = 1 - trials["option_1"]
    results = compute_results(recording_of(trials, 10, questions.QUADRUPLET))
    assert np.corrcoef(np.ravel(results["scale"]["values"]), root.ravel())[0, 1] > 0.97
    assert (results["dimension_from"], results["dimension_at_least"]) == ("design", False)
    assert ("that of the opposite answers" in " ".join(results["finding"])) == reverse
    text = page_text(results, tmp_path)
    assert "cannot test for more dimensions" in text and not re.search("test (finds|gave)", text)
    assert "design assumes" in group_of({Unit(who): results for who in "ab"})["finding"][0]


def test_copied_answers_are_warned_of_and_copied_guesses_stay_guesses():
    able, guessing = (
        compute_results(
            recording_of(pd.concat([observed(12, 1, count, noise=noise).trials] * copies), 12),
            QUICK,
        )
        for count, noise, copies in ((150, 0.4, 3), (40, 1e6, 10))
    )
    assert re.search(r"450 trials are worth about 1[345]\d fresh", " ".join(able["warnings"]))
    assert guessing["behaviour"]["guessing"] and "More trials" not in " ".join(guessing["finding"])


def test_the_accuracy_and_the_warnings_are_those_of_the_estimator_shown(monkeypatch, recwarn):
    def fit(self, responses):
        warnings.warn("These places are made up.", stacklevel=1)
        self.embedding_ = np.random.default_rng(0).normal(size=(10, 1))
        return self

    monkeypatch.setattr(tl.STE, "fit", fit)
    scale, options = np.arange(10.0)[:, None], Options(max_dim=1, estimator="ste")
    trials = [answered_trials(scale, 300), answered_trials(scale, 40, kind="catch")]
    results = compute_results(recording_of(pd.concat(trials), 10), options)
    assert results["test_accuracy"] < 0.7
    assert "These places are made up." in results["warnings"] and not recwarn.list


def group_of(results, **more):
    people = pd.DataFrame(index=list(dict.fromkeys(unit.participant for unit in results)))
    group = compute_group(results, GroupOptions(), people, 0, **more)
    describe_group(group, list(results.values()))
    assert not mismatches(group, GroupResults)
    return group


def test_too_few_trials_claim_no_dimension_for_an_observer_or_a_group():
    truth = true_scale(40, 3) * [1, 0.3, 0.3]
    results = {
        Unit(str(seed)): compute_results(
            recording_of(answered_trials(truth, 200, seed=seed), 40), QUICK
        )
        for seed in range(2)
    }
    for found in results.values():
        assert found["dimension"] < 3 and found["dimension_at_least"]
        assert re.search("too few to tell|at least", found["finding"][0])
    assert re.search("too few|at least", group_of(results)["finding"][0])


def test_the_groups_headline_counts_everyone_and_every_doubt_reaches_it(ordinary):
    weak = ordinary | {"test_accuracy": 0.55, "finished": False}
    weak["doubts"] = [doubt.label for doubt in find_doubts(weak)]
    assert "Put little trust" in " ".join(state_finding(weak))
    nothing = compute_results(observed(10, 1, 3))
    everyone = {"a": ordinary, "b": ordinary, "007": weak, "d": nothing}
    group = group_of({Unit(who): found for who, found in everyone.items()})
    assert group["finding"][0] == "3 of the 4 observers have 1 dimension."
    assert any(re.match("Put little trust.*: 007", warning) for warning in group["warnings"])
    assert "Unfinished session: 007." in group["warnings"]


def test_the_mean_is_that_of_one_condition_unless_they_are_to_be_averaged(ordinary):
    other = compute_results(observed(10, 1, 300, seed=1), QUICK)
    results = {Unit(who, "gloss"): ordinary for who in "ab"}
    results |= {Unit(who, "size"): other for who in "abc"}
    group = group_of(results)
    likeness = np.corrcoef(
        np.ravel(group["scale"]["values"]), np.ravel(ordinary["scale"]["values"])
    )
    assert abs(likeness[0, 1]) == pytest.approx(1) and group["n_observers"] == 2
    text = " ".join(group["finding"])
    assert "In “size”, all 3 observers have 1 dimension" in text and "“gloss” alone" in text
    averaged = group_of(results, average_conditions=True)
    assert averaged["n_observers"] == 3 and "averaged over" in " ".join(averaged["finding"])
