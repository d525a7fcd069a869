"""How often the report says that an observer is guessing or has the keys reversed.

    python benchmarks/observer_flags.py

Simulated observers answer random triplets without catch trials, so only the answers can tell.
"""

import argparse
from dataclasses import replace

import numpy as np

from tripletlab import AdditiveObserver, RandomTrials, Triplet
from tripletlab.design.active import simulate_responses
from tripletlab.inference.attention import chance_limit, reversal, seems_to_guess
from tripletlab.inference.quality import assess

DESIGNS = [(6, 1, 120), (8, 1, 200), (11, 1, 330), (20, 2, 480), (12, 6, 600)]
OBSERVERS = {"careful": 0.25, "online": 2.0, "guessing": 1000.0, "reversed": 0.5}


def flags(n, d, trials, observer, seed):
    scale = np.random.default_rng(seed).normal(size=(n, d))
    person = AdditiveObserver(scale, OBSERVERS[observer], seed=seed)
    responses = simulate_responses(RandomTrials(trials), Triplet(), person, seed)
    if observer == "reversed":
        responses = replace(responses, picked=1 - responses.picked)
    if evidence := reversal(responses, None):
        return False, evidence != "possible", evidence == "possible"
    quality = assess(responses, random_state=seed).quality.to_dict()
    return seems_to_guess(quality | {"chance_limit": chance_limit(responses)}, None), False, False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    seeds = range(13000, 13000 + parser.parse_args().runs)
    print("Percent called guessing / reversed / possibly reversed.\n")
    print("| Stimuli | Dimensions | Triplets | " + " | ".join(map(str.title, OBSERVERS)) + " |")
    print("|---" * (3 + len(OBSERVERS)) + "|")
    for design in DESIGNS:
        shares = [np.mean([flags(*design, o, seed) for seed in seeds], axis=0) for o in OBSERVERS]
        cells = [*design, *(" / ".join(f"{100 * part:.0f}" for part in share) for share in shares)]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
