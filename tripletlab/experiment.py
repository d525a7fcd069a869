"""`Experiment`, which a researcher's script builds and runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from tripletlab.design.observers import AdditiveObserver, Observer, default_observer
from tripletlab.design.plan import Plan, typed
from tripletlab.design.presentations import Presentation, Simultaneous
from tripletlab.design.protocol import Protocol
from tripletlab.design.screen import Screen
from tripletlab.design.selection import Selection
from tripletlab.design.tasks import Task
from tripletlab.devices.display import Display, Setup, Stage
from tripletlab.devices.monitor import Monitor
from tripletlab.devices.simulated import SimulatedStage
from tripletlab.errors import (
    InputError,
    TakenError,
    check_count,
    check_name,
    check_type,
    print_any_name,
)
from tripletlab.runner.session import Opener, record_session
from tripletlab.stimuli.collection import Stimuli
from tripletlab.storage.folders import participant_folder
from tripletlab.storage.merging import merge, why_apart
from tripletlab.storage.participant_ids import person_key
from tripletlab.storage.recorder import make_header
from tripletlab.storage.session import Session, open_session
from tripletlab.tables.table import plain_text

DEFAULT_OUT = "data"
Folder = str | PathLike[str]


class Experiment:
    """Five independent choices, and a protocol around them. What cannot work is refused here.

    Parameters
    ----------
    name
        Names the folder of its data.
    stimuli
        The stimuli to be scaled.
    task
        What is asked, such as `Triplet`.
    trials
        How trials are chosen, such as `RandomTrials` or `ActiveTrials`.
    presentation
        By default `Simultaneous`.
    display
        By default a `Monitor`.
    protocol
        Instructions, practice, catch trials and breaks. By default there are none.
    seed
        Fixes the order of trials. Without one, each session draws and records its own.

    Examples
    --------
    >>> import tripletlab as tl
    >>> experiment = tl.Experiment("hues", tl.hue_circle(8), tl.Triplet(), tl.RandomTrials(40))
    >>> session = experiment.simulate(analyze=False)  # with a person: experiment.run("p01")
    Saved ...session.h5.
    >>> session.responses
    <Responses: 40 triplet trials, 8 stimuli>
    """

    def __init__(
        self,
        name: str,
        stimuli: Stimuli,
        task: Task,
        trials: Selection,
        presentation: Presentation | None = None,
        display: Display | None = None,
        protocol: Protocol | None = None,
        seed: int | None = None,
    ) -> None:
        self.name = check_name("experiment's name", name)
        self.stimuli, self.task, self.trials, self.seed = stimuli, task, trials, seed
        self.presentation = Simultaneous() if presentation is None else presentation
        self.display = Monitor() if display is None else display
        self.protocol = Protocol() if protocol is None else protocol
        check_type("stimuli", stimuli, Stimuli, "tl.load_stimuli('folder')")
        check_type("task", task, Task, "tl.Triplet()")
        check_type("trials", trials, Selection, "tl.RandomTrials(400)")
        check_type("presentation", self.presentation, Presentation, "tl.Sequential()")
        check_type("display", self.display, Display, "tl.Monitor()")
        check_type("protocol", self.protocol, Protocol, "tl.Protocol(catch=20)")
        _check_seed(seed)
        if not self.display.tracks_head and any(p.move_head for p in self.protocol.phases):
            raise InputError("Practice(move_head=True) needs a headset. Remove it for a monitor.")
        self.display.check(self.plan.all_stimuli, self.screens())

    @property
    def plan(self) -> Plan:
        choices = (self.stimuli, self.task, self.trials, self.presentation, self.protocol)
        return Plan(*choices, self.display.keys)

    def screens(self) -> list[Screen]:
        """The instructions, then the screens of one trial."""
        return self.plan.screens()

    def duration(self) -> float:
        """A rough guess at a session's length in seconds."""
        return self.plan.duration()

    def run(
        self,
        participant: str,
        out: Folder = DEFAULT_OUT,
        *,
        seed: int | None = None,
        analyze: bool = True,
        new_session: bool = False,
    ) -> Session:
        """Present and record a session, or resume an unfinished one, and write its report.

        Parameters
        ----------
        participant
            The id, which names the folder.
        out
            The folder for all data. The session goes into ``out/NAME/PARTICIPANT``.
        seed
            In place of the experiment's.
        analyze
            Whether to write the report after the last trial.
        new_session
            Begin another session, even if this participant has one that is unfinished.
        """
        self.display.require()

        @contextmanager
        def open_stage(setup: Setup) -> Iterator[Stage]:
            if analyze:
                _prepare_analysis(self.task)
            with self.display.open(setup) as stage:
                yield stage

        return self._session(open_stage, False, participant, out, seed, analyze, new_session)

    def simulate(
        self,
        observer: Observer | None = None,
        participant: str = "simulated",
        out: Folder = DEFAULT_OUT,
        seed: int | None = None,
        analyze: bool = True,
        *,
        new_session: bool = False,
    ) -> Session:
        """Like `run`, on a virtual clock, with a program in the place of a person.

        Parameters
        ----------
        observer
            Gets a trial and returns the stimulus indices it picks, in rank order, or a tuple of the
            level. Without one, an observer of the usual noise answers from a made-up scale.
        participant
            The id, which names the folder.
        out
            The folder for all data. The session goes into ``out/NAME/PARTICIPANT``.
        seed
            In place of the experiment's.
        analyze
            Whether to write the report after the last trial.
        new_session
            Begin another session, even if this participant has one that is unfinished.
        """
        plan = self.plan
        if observer is not None and not callable(observer):
            raise InputError(
                f"observer must be a function of a trial, or something like "
                f"tl.AdditiveObserver(scale), but got {observer!r:.80}."
            )

        def open_stage(setup: Setup) -> Iterator[Stage]:
            person = observer or default_observer(plan.all_stimuli, self.task.keeps_order)
            if isinstance(person, AdditiveObserver) and person.seed is None:
                person = replace(person, seed=setup.seed + round(setup.start))
            with self.display.simulate(setup, SimulatedStage(plan, setup, person)) as stage:
                yield stage

        opener = contextmanager(open_stage)
        return self._session(opener, True, participant, out, seed, analyze, new_session)

    def _session(
        self,
        open_stage: Opener,
        simulated: bool,
        participant: str,
        out: Folder,
        seed: int | None,
        analyze: bool,
        new_session: bool,
    ) -> Session:
        _check_seed(seed)
        print_any_name()
        plan, participant = self.plan, check_name("participant's id", participant)
        parent = participant_folder(Path(out).expanduser() / self.name, participant)
        if plain_text(parent.name) != participant:
            print(f"{participant} is taken to be {parent.name}, who has a folder already.")
        header = make_header(
            plan,
            experiment=self.name,
            participant=plain_text(parent.name),
            simulated=simulated,
            seed=self.seed if seed is None else seed,
            design=plan.describe() | {"display": typed(self.display, self.display.describe())},
        )
        path, earlier = record_session(
            plan, self.display, open_stage, parent, header, not new_session
        )
        session = open_session(path)
        if analyze:
            _report(session, earlier)
        return session


def _check_seed(seed: int | None) -> None:
    if seed is not None:
        check_count("seed", seed, 0, 2**62)


def _prepare_analysis(task: Task) -> None:
    """Load and compile now, so that the report follows the last trial at once."""
    with _sparing_the_recording("The analysis could not be prepared"):
        from tripletlab.analysis.participant import warm_up

        warm_up(task.question)


def _report(session: Session, earlier: list[Path]) -> None:
    """Analyse the session together with the participant's earlier ones of the same design."""
    folder = session.path.parent
    rerun = f'To try again, run: tripletlab analyze "{session.path}" --out "{folder}"'
    with _sparing_the_recording("The recording is safe, but its analysis failed", rerun):
        from tripletlab.analysis.participant import analyze_recording

        recordings = [session.recording]
        for path in earlier:
            try:
                other = open_session(path).recording
            except InputError as error:
                print(f"{path} is left out of this report. {error}")
                continue
            if person_key(other.participant) != person_key(session.recording.participant):
                print(f"{path} is left out of this report: it is {other.participant}'s.")
            elif reason := why_apart(session.recording, other):
                print(f"{other.sources[0]} is left out of this report: {reason}.")
            else:
                recordings.append(other)
        recording = merge(recordings)
        try:
            report = analyze_recording(recording, folder)
        except TakenError as error:
            report = analyze_recording(recording, folder / "results")
            print(f"{error} The report is in {report.parent} instead. {rerun}", file=sys.stderr)
        print(f"Report: {report}")


@contextmanager
def _sparing_the_recording(problem: str, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        print(f"{problem} ({type(error).__name__}: {error}). {remedy}", file=sys.stderr)
