"""How long an answer waits for the next active trial, and whether choosing delays drawing.

    python benchmarks/active_latency.py [--trials 80] [--looking 0.2]

Each session is resumed after many random trials, when choosing costs most. The main thread then
stands in for a 90 Hz display: it sleeps to each frame, runs 2 ms of Python, and answers after
--looking seconds, which is far quicker than a person. A frame is late if that work ends after the
next frame was due. The first row has random trials, for the lateness of the machine itself.
"""

import argparse
import time

import numpy as np

from tripletlab.design.active import ActiveTrials, simulate_responses
from tripletlab.design.observers import AdditiveObserver
from tripletlab.design.sampling import RandomTrials
from tripletlab.design.tasks import Rank, Triplet
from tripletlab.design.trial import Outcome
from tripletlab.stimuli.collection import Stimuli

FRAME, DRAWING = 1 / 90, 0.002
CASES = [
    (RandomTrials, 100, Rank(), 1000),
    (ActiveTrials, 30, Triplet(), 400),
    (ActiveTrials, 100, Rank(), 1000),
    (ActiveTrials, 1000, Triplet(), 10_000),
    (ActiveTrials, 1000, Rank(), 3000),
]


def look(seconds):
    """Draw for a while, and return for each frame whether it was late."""
    late, due = [], time.perf_counter()
    for _ in range(round(seconds / FRAME)):
        time.sleep(max(0, due - time.perf_counter()))
        began = time.thread_time()
        while time.thread_time() < began + DRAWING:
            pass
        late.append(time.perf_counter() > due + FRAME)
        due = max(due + FRAME, time.perf_counter())
    return late


def measure(kind, n, task, before, trials, looking):
    observer = AdditiveObserver(np.random.default_rng(0).normal(size=(n, 3)), seed=1)
    past = simulate_responses(RandomTrials(before), task, observer)
    history = [
        Outcome(task.trial(tuple(shown)), tuple(picked))
        for shown, picked in zip(past.shown.tolist(), past.picked.tolist(), strict=True)
    ]
    picker = kind(before + trials + 1).start(task, Stimuli.from_words(map(str, range(n))), 0, ())
    began = time.perf_counter()
    trial = picker.next(history)
    resuming, waits, late, work = time.perf_counter() - began, [], [], []
    for _ in range(trials):
        others = time.process_time() - time.thread_time()
        late += look(looking)
        felt = observer.perceive(task.question, np.array([trial.stimuli]))
        history.append(Outcome(trial, tuple(task.question.answer(felt)[0].tolist())))
        began = time.perf_counter()
        trial = picker.next(history)
        waits.append(time.perf_counter() - began)
        work.append(time.process_time() - time.thread_time() - others)
    picker.close()
    wait, busy = 1000 * np.quantile([waits, work], [0.5, 0.99, 1], axis=1).T
    print(
        f"| {kind.__name__}, {n:,} stimuli, {task.question.name}, after {before:,} trials | "
        f"{wait[0]:.1f}, {wait[1]:.1f} | {busy[0]:.0f}, {busy[2]:.0f} | "
        f"{sum(late)} of {len(late):,} | {resuming:.1f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=80)
    parser.add_argument("--looking", type=float, default=0.2, help="seconds")
    args = parser.parse_args()
    print(
        "| Session | Wait: median, 99th percentile (ms) | Background CPU: median, most (ms) | "
        "Late frames | Resuming (s) |\n|---|---|---|---|---|"
    )
    for case in CASES:
        measure(*case, args.trials, args.looking)


if __name__ == "__main__":
    main()
