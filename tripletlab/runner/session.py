"""Runs one session between its folder and its display, and saves it whatever happens."""

import json
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from tripletlab.design.methods import own_words
from tripletlab.design.plan import Plan
from tripletlab.design.trial import Outcome
from tripletlab.devices.display import Display, Setup, Stage
from tripletlab.errors import TripletlabError
from tripletlab.runner.loop import Loop
from tripletlab.runner.schedule import Schedule
from tripletlab.storage.folders import choose_session, claim, earlier_sessions
from tripletlab.storage.history import History
from tripletlab.storage.journal import Record, to_json
from tripletlab.storage.recorder import Recorder
from tripletlab.storage.saving import save
from tripletlab.storage.session import open_distinct
from tripletlab.storage.settings import observed_settings

Opener = Callable[[Setup], AbstractContextManager[Stage]]


def record_session(
    plan: Plan, display: Display, open_stage: Opener, parent: Path, header: Record, resume: bool
) -> tuple[Path, list[Path]]:
    """Returns the session's file, and the files of the participant's earlier sessions."""
    with claim(parent):
        folder, past = choose_session(parent, header, resume)
        history, earlier = past.history, earlier_sessions(folder, header)
        is_new = not folder.exists()
        if history.trials:
            print(f"Resuming {folder} after {len(history.trials)} trials.")
        try:
            with closing(Recorder(folder, past, header, plan)) as recorder:
                stopped = _present(plan, display, open_stage, recorder, earlier)
        except BaseException:
            if is_new and not history.events:
                shutil.rmtree(folder, ignore_errors=True)  # the display never opened
            else:
                with suppress(TripletlabError):  # the first error says more
                    print(f"Saved {save(folder)}. Run the same participant again to resume.")
            raise
        path = save(folder)
        recorder.streams.check()
    print(f"Saved {path}.")
    if stopped is not None:
        print(f"Stopped early ({stopped}). Run the same participant again to resume.")
    return path, earlier


def _present(
    plan: Plan, display: Display, open_stage: Opener, recorder: Recorder, earlier: list[Path]
) -> str | None:
    header = recorder.header
    number = int(recorder.folder.name.rpartition("-")[2])
    past = _past_outcomes(plan, header, earlier)
    with closing(Schedule(plan, [header["seed"], number], recorder.history, past)) as schedule:
        schedule.advance()
        setup = Setup(
            plan.all_stimuli,
            plan.screens(),
            recorder.streams.record,
            header["seed"],
            recorder.start,
            recorder.folder,
        )
        quiet = None if header["simulated"] else True
        with (
            tqdm(
                total=plan.n_trials, initial=schedule.done, unit="trial", delay=2, disable=quiet
            ) as bar,
            open_stage(setup) as stage,
        ):
            found = stage.describe() | {"frame_rate": stage.frame_rate}
            if not header["simulated"]:
                kinds = header["design"]["stimuli"]["kinds"]
                found["methods"] = own_words(display, Display, found, kinds)
            return Loop(plan, schedule, stage, recorder).run(found, bar.update)


def _past_outcomes(plan: Plan, header: Record, files: list[Path]) -> list[Outcome]:
    """The main trials of earlier sessions in which the observer saw and was asked the same."""
    design = json.loads(to_json(header["design"]))
    settings = observed_settings(design, pd.DataFrame(header["stimuli"]))
    outcomes = []
    for session in open_distinct(files, skip_damaged=True):  # the report names any such
        recording = session.recording
        if session.info["settings"] == settings and recording.labels == plan.stimuli.labels:
            history = History()
            history.complete(recording, session.events)
            outcomes += history.outcomes(plan.task.question, "main")
    return outcomes
