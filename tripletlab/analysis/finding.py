"""The results in plain words: how many dimensions, how far to trust them, and what went wrong."""

import math

from tripletlab.inference.behaviour import HASTY_SECONDS
from tripletlab.report.sections import Results
from tripletlab.report.words import counted, dimensions_text, quoted

FIRM, FAIR = 0.03, 0.15
"""Expected recovery errors (Procrustes disparities) that divide firm, fair and rough scales."""
SMALL_GAP, LARGE_GAP = 0.02, 0.05
POOR_CATCH = 0.8
_REVERSAL = {
    "catch": "the catch trials were answered worse than chance",
    "fit": "the opposite answers fit a scale clearly better than those given",
    "identical": "identical stimuli were rated as more different than other pairs",
}


def state_finding(results: Results) -> list[str]:
    """A headline, then the sentences that qualify it."""
    behaviour = results["behaviour"]
    if results["problem"]:
        return ["No scale can be estimated from these trials.", results["problem"]]
    if behaviour["reversed_keys"]:
        return [
            "The observer seems to have had the keys reversed.",
            "The scale below is that of the answers as recorded, so do not interpret it.",
            "More trials will not help until the cause is found.",
        ]
    if behaviour["guessing"]:
        return [
            "The observer seems to be guessing.",
            f"The scale predicts {results['test_accuracy']:.0%} of held-out comparisons, and "
            f"guessing can reach {results['quality']['chance_limit']:.0%}, so do not interpret it.",
            "More trials are unlikely to help: check that the task was understood, and that the "
            "stimuli can be told apart.",
        ]
    found = dimensions_text(results["dimension"], results["dimension_at_least"])
    headline = f"The observer's scale has {found}."
    if results["dimension_from"] == "choice":
        headline = f"The scale was fitted in {found}, as requested."
    return [headline, *_other_answers(results), *_meaning(results), *_trust(results)]


def _other_answers(results: Results) -> list[str]:
    return [
        f"The {method} test finds {dimensions_text(test['dimension'], test['at_least'])}."
        for method, test in results["dimension_tests"].items()
        if test["dimension"] != results["dimension"]
    ]


def _meaning(results: Results) -> list[str]:
    return [
        f"{'It' if results['dimension'] == 1 else f'Dimension {number}'} follows "
        f"{closest['parameter']} (r = {closest['correlation']:.2f})."
        for number, closest in enumerate(results["stability"]["orientation"], start=1)
        if closest and abs(closest["correlation"]) >= 0.8
    ]


def _trust(results: Results) -> list[str]:
    quality, error = results["quality"], results["stability"]["expected_error"]
    predicts = f"{results['test_accuracy']:.0%} of held-out comparisons, where chance is 50%"
    if results["test_accuracy"] <= quality["chance_limit"]:
        sentences = [
            f"Put little trust in it: it predicts {predicts} and guessing can reach "
            f"{quality['chance_limit']:.0%}. The catch trials show that the observer was attending."
        ]
    elif error is None:
        sentences = [f"The scale predicts {predicts}, but its uncertainty could not be measured."]
    else:
        verdict = "firmly" if error < FIRM else "fairly well" if error < FAIR else "only roughly"
        sentences = [
            f"The answers determine the scale {verdict}: a stimulus's position is uncertain by "
            f"about {math.sqrt(error):.0%} of its typical distance from the centre, and the scale "
            f"predicts {predicts}."
        ]
    if quality["too_noisy"]:
        sentences.append("The answers are noisy, so a weaker dimension may have gone unnoticed.")
    gap = results["train_test_gap"]
    if quality["too_few"]:
        short = results["n_trials"] < quality["recommended_trials"]
        advice = f" About {quality['recommended_trials']:,} in all are recommended." * short
        sentences.append(f"More trials would help, and might reveal more dimensions.{advice}")
    elif error is None or error >= FAIR or gap >= LARGE_GAP:
        sentences.append("More trials would help.")
    elif error >= FIRM or gap >= SMALL_GAP:
        sentences.append("More trials would help a little.")
    else:
        sentences.append("More trials would narrow the intervals but change little else.")
    return sentences


def state_warnings(results: Results) -> list[str]:
    """Whatever the researcher should know before using this participant's data."""
    return [*_about_the_observer(results), *_about_the_stimuli(results), *_about_the_rig(results)]


def _about_the_observer(results: Results) -> list[str]:
    behaviour, warnings = results["behaviour"], []
    catch, sides, times = behaviour["catch"], behaviour["side_bias"], behaviour["response_time"]
    if behaviour["reversed_keys"]:
        coding = "keys" if results["sessions"] else "keys, or the file's coding of the answers,"
        warnings.append(
            f"The {coding} seem to be reversed, or the question misunderstood: "
            f"{_REVERSAL[behaviour['reversal_evidence']]}."
        )
    elif behaviour["reversal_evidence"] == "possible":
        warnings.append(
            "The keys may have been reversed: one dimension fits the opposite answers better than "
            "those given. Stimuli that differ in many ways can cause this too; catch trials would "
            "tell which it is."
        )
    if behaviour["guessing"] and results["problem"]:
        warnings.append("The observer seems to be guessing.")
    if catch and catch["accuracy"] < POOR_CATCH:
        warnings.append(
            f"The observer answered only {catch['accuracy']:.0%} of "
            f"{counted(catch['n'], 'catch trial')} correctly; chance is {catch['chance']:.0%}."
        )
    if sides and sides["biased"]:
        warnings.append(
            f"The observer favoured option {sides['favourite']}, with {max(sides['shares']):.0%} "
            "of the choices."
        )
    if times and times["hasty_share"] > 0.05:
        warnings.append(
            f"{times['hasty_share']:.0%} of the answers came within {HASTY_SECONDS} s of the "
            "onset, too soon to have compared the stimuli."
        )
    course = (behaviour["drift"] or {}).get("agreement")
    if course and course["changed"]:
        warnings.append(
            f"The observer changed during the session: {course['first_third']:.0%} of the answers "
            f"agree with the scale in the first third, and {course['last_third']:.0%} in the last."
        )
    return warnings


def _about_the_stimuli(results: Results) -> list[str]:
    if not results["scale"] or results["behaviour"]["reversed_keys"]:
        return []
    if found := results["violations"]:
        stimuli = found["suspects"] if found["real"] else []
    else:
        stimuli = [misfit["stimulus"] for misfit in results["quality"]["poorly_predicted"]]
    names = quoted([results["labels"][stimulus] for stimulus in stimuli])
    misfits = [f"No single scale fits the judgements of {names}; see Metric violations."]
    return results["stability"]["notes"] + misfits * bool(names)


def _about_the_rig(results: Results) -> list[str]:
    timing, warnings = results["timing"], []
    if timing and timing["trials_with_dropped_frames"] > 0.05 * timing["trials"]:
        warnings.append(
            f"The display dropped frames in {timing['trials_with_dropped_frames']:,} of "
            f"{counted(timing['trials'], 'trial')}; see Timing."
        )
    if timing and not timing["synchronised"]:
        warnings.append("Frames were not synchronised to the screen's refresh; see Timing.")
    if damaged := results["left_out"].get("damaged journal records"):
        warnings.append(f"{counted(damaged, 'damaged record')} of the session could not be read.")
    return warnings
