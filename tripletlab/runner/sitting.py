"""Runs one session between its folder and its display, and saves it whatever happens."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path

from tqdm import tqdm

from tripletlab.design.plan import Plan
from tripletlab.design.trial import Outcome
from tripletlab.devices.display import Setup, Stage
from tripletlab.errors import TripletlabError
from tripletlab.runner.loop import Loop
from tripletlab.runner.schedule import Schedule
from tripletlab.storage import hdf5
from tripletlab.storage.folders import choose_session, claim
from tripletlab.storage.history import History
from tripletlab.storage.journal import Record
from tripletlab.storage.recorder import Recorder

Opener = Callable[[Setup], AbstractContextManager[Stage]]


def record_session(
    plan: Plan, open_stage: Opener, parent: Path, header: Record, resume: bool
) -> tuple[Path, list[Path]]:
    """Returns the session's file, and the folders of the participant's earlier sessions."""
    with claim(parent):
        folder, history, earlier = choose_session(parent, header, resume)
        is_new = not folder.exists()
        if history.trials:
            print(f"Resuming {folder} after {len(history.trials)} trials.")
        try:
            with closing(Recorder(folder, history, header, plan)) as recorder:
                stopped = _present(plan, open_stage, recorder, earlier)
        except BaseException:
            if is_new and not history.events:
                shutil.rmtree(folder, ignore_errors=True)  # the display never opened
            else:
                with suppress(TripletlabError):  # the first error says more
                    print(f"Saved {hdf5.build(folder)}. Run the same participant again to resume.")
            raise
        path = hdf5.build(folder)
        recorder.streams.check()
    print(f"Saved {path}.")
    if stopped is not None:
        print(f"Stopped early ({stopped}). Run the same participant again to resume.")
    return path, earlier


def _present(plan: Plan, open_stage: Opener, recorder: Recorder, earlier: list[Path]) -> str | None:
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
        )
        quiet = None if header["simulated"] else True
        with (
            tqdm(
                total=plan.n_trials, initial=schedule.done, unit="trial", delay=2, disable=quiet
            ) as bar,
            open_stage(setup) as stage,
        ):
            return Loop(plan, schedule, stage, recorder).run(bar.update)


def _past_outcomes(plan: Plan, header: Record, folders: list[Path]) -> list[Outcome]:
    """The main trials of earlier sessions with these stimuli and this question."""
    outcomes = []
    for folder in folders:
        history = History.read(folder / hdf5.JOURNAL_FILE)
        if (
            history.header
            and history.header["design"]["stimuli"] == header["design"]["stimuli"]
            and hdf5.to_question(history.header["question"]) == plan.task.question
        ):
            outcomes += history.outcomes(plan.task.question, "main")
    return outcomes
