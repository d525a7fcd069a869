"""Finds trials that several files hold: backups, conflicted copies, a file that joins others.

Two people may be given the same trials, and one person may repeat a run. So like trials prove
nothing. Like response times do or, without them, more like answers in a row than chance gives.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from tripletlab.storage.importing.coding import value_key
from tripletlab.storage.importing.trials import TrialTable
from tripletlab.storage.participant_ids import person_key

REPEATED = "repeated from another file"

_FEWEST = 5  # rows in a copy of part of a file
_FEWEST_WITHOUT_TIMES = 10  # in the shared start of two files that go on differently
_FEWEST_BETWEEN_STRANGERS = 200  # careful observers can agree on every one of 60 easy trials
_STARTS = 4  # stretches at a file's start that are looked for, in case one was edited
_ROUNDING = 0.0051  # seconds that a response time changes when saved with two decimals
_COPY_WORD = re.compile(r"copy|copie|kopie|backup|conflict|konflikt|\bbak\b", re.IGNORECASE)


@dataclass(eq=False)
class _Rows:
    """One participant's trials in one file, as numbers that are quick to compare."""

    table: TrialTable
    shown: np.ndarray
    answers: np.ndarray
    times: np.ndarray | None
    first: dict
    offsets: dict["_Rows", set[int]] = field(default_factory=lambda: defaultdict(set))
    """For each file that may overlap this one, the rows of it at which this one may begin."""
    joins_others: bool = False
    shares_file: bool = False
    """Whether its file holds other people's or conditions' trials too."""
    agreement: float = 0.0
    """How often the answers agree in different runs of just these trials, if there are such."""

    @classmethod
    def of(cls, table: TrialTable) -> "_Rows":
        trials = table.trials
        shown, answers = trials.filter(regex="^stimulus_"), trials.filter(regex="^(option_|rating)")
        has_times = "rt" in trials and trials["rt"].notna().any()
        return cls(
            table,
            hash_pandas_object(shown, index=False).to_numpy(),
            hash_pandas_object(answers, index=False).to_numpy(),
            trials["rt"].to_numpy(float) if has_times else None,
            trials.iloc[0].to_dict(),
        )

    def __len__(self) -> int:
        return len(self.shown)


def without_copies(parts: Sequence[TrialTable]) -> tuple[list[TrialTable], list[str]]:
    """The parts with each recorded answer once, and a sentence for each that repeated others.

    Each part holds one participant's trials in one condition from one file. What is left of a copy
    belongs to the participant of the original.
    """
    parts_in = Counter(part.path for part in parts)
    if len(parts_in) < 2:
        return list(parts), []
    files = [replace(_Rows.of(part), shares_file=parts_in[part.path] > 1) for part in parts]
    _find_overlaps(files)
    _measure_agreement(files)
    kept: dict[_Rows, TrialTable] = {}
    counts: dict[tuple, int] = defaultdict(int)
    for rows in sorted(files, key=_originals_first):
        repeated, originals, table = np.zeros(len(rows), bool), [], rows.table
        for other in filter(kept.__contains__, rows.offsets):
            found = _repeated(rows, other)
            if (found & ~repeated).any():
                repeated |= found
                originals.append(other)
        kept[rows] = table
        if not originals:
            continue
        original, count = kept[originals[0]], int(repeated.sum())
        counts[table.path, *(other.table.path for other in originals)] += count
        kept[rows] = replace(table, trials=table.trials[~repeated])
        if not rows.joins_others:
            trials = kept[rows].trials.assign(participant=originals[0].first["participant"])
            kept[rows] = replace(table, trials=trials, named_after=original.named_after)
        left_out = Counter(original.left_out) + Counter({REPEATED: count})
        kept[originals[0]] = replace(original, left_out=dict(left_out))
    notes = [
        f"{count:,} rows of {path} hold the same trials as {' and '.join(map(str, others))}, "
        "with the same answers. They count once."
        for (path, *others), count in counts.items()
    ]
    return [kept[rows] for rows in files if len(kept[rows].trials)], notes


def _originals_first(rows: _Rows) -> tuple:
    path = str(rows.table.path)
    unsaid = [not rows.first.get(name) for name in ("participant", "settings")]
    return *unsaid, rows.joins_others, len(_COPY_WORD.findall(path)), -len(rows), len(path)


def _find_overlaps(files: list[_Rows]) -> None:
    """Two files can overlap only where the start of one occurs in the other."""
    for marks, in_order in ((_stretches, True), (_timed_rows, False)):
        marked = {rows: found for rows in files if len(found := marks(rows))}
        starts = defaultdict(list)
        for rows, found in marked.items():
            for start in range(0, len(found), _FEWEST)[:_STARTS]:
                starts[found[start]].append((rows, start))
        known = pd.Index(list(starts), dtype=np.uint64)
        for other, found in marked.items():
            for at in np.flatnonzero(known.get_indexer(found) >= 0).tolist():
                for rows, start in starts[found[at]]:
                    if _may_be_one_run(rows, other):
                        rows.offsets[other].update([at - start] if in_order else [])
                        other.offsets[rows].update([start - at] if in_order else [])
    for rows in files:
        held = [
            (other, at)
            for other in rows.offsets
            for at in other.offsets[rows]
            if len(other) < len(rows) and _length_copied(other, rows, at, True) == len(other)
        ]
        pairs = combinations(held, 2)
        rows.joins_others = any(a is not b and i != j for (a, i), (b, j) in pairs)


def _measure_agreement(files: list[_Rows]) -> None:
    by_trials = defaultdict(list)
    for rows in files:
        by_trials[rows.shown.tobytes()].append(rows)
    for alike in by_trials.values():
        runs = {rows.answers.tobytes(): rows.answers for rows in alike}.values()
        shares = [np.mean(first == second) for first, second in pairwise(runs)]
        for rows in alike if shares else ():
            rows.agreement = float(np.mean(shares))


def _stretches(rows: _Rows) -> np.ndarray:
    """A number for the trials and answers of each few rows in a row."""
    each = rows.shown + 3 * rows.answers
    width = min(_FEWEST, len(each))
    windows = {n: each[n:][: len(each) - width + 1] for n in range(width)}
    return hash_pandas_object(pd.DataFrame(windows), index=False).to_numpy()


def _timed_rows(rows: _Rows) -> np.ndarray:
    """A number for each row with its response time; none if times do not tell rows apart."""
    if rows.times is None or not _vary(rows.times):
        return np.array([], np.uint64)
    columns = {"shown": rows.shown, "answer": rows.answers, "time": rows.times.round(3)}
    return hash_pandas_object(pd.DataFrame(columns), index=False).to_numpy()


def _vary(times: np.ndarray) -> bool:
    return len(np.unique(times.round(2))) >= _FEWEST


def _may_be_one_run(a: _Rows, b: _Rows) -> bool:
    """Not if the files name different people, conditions, experiments or designs."""
    if a.table.path == b.table.path or a.table.question != b.table.question:
        return False
    names = ("participant", "condition", "experiment", "settings")
    pairs = ((a.first.get(name), b.first.get(name)) for name in names)
    return all(value_key(person_key(x)) == value_key(person_key(y)) for x, y in pairs if x and y)


def _repeated(rows: _Rows, other: _Rows) -> np.ndarray:
    """Which of ``rows`` are copies of the other's."""
    repeated, related = np.zeros(len(rows), bool), _related(rows, other)
    for at in rows.offsets[other]:
        repeated[max(0, -at) :][: _length_copied(rows, other, at, related)] = True
    anywhere = np.isin(_timed_rows(rows), _timed_rows(other))  # in a copy that was sorted
    return repeated | anywhere if anywhere.sum() >= min(len(rows), len(other)) else repeated


def _length_copied(rows: _Rows, other: _Rows, at: int, related: bool) -> int:
    """How many rows are copies from where they meet, if ``rows`` begins at the other's ``at``."""
    length = min(len(rows) - max(0, -at), len(other) - max(0, at))
    own, theirs = (slice(start, start + length) for start in (max(0, -at), max(0, at)))
    alike = rows.shown[own] == other.shown[theirs]
    agree = rows.answers[own] == other.answers[theirs]
    if rows.times is not None and other.times is not None:
        on_time = np.isclose(rows.times[own], other.times[theirs], 0, _ROUNDING, equal_nan=True)
        if _vary(rows.times[own][on_time]):
            return _length_by_times(alike, agree, on_time)
        alike &= on_time
    if any(_differ_in(name, rows, own.start, other, theirs.start) for name in ("session", "run")):
        return 0
    same = alike & agree
    if related and length >= 100 and same.mean() >= 0.99:  # a cell may have been corrected
        return length - _leading(~same[::-1])
    trials, count = _leading(alike), _leading(same)
    whole = count == min(len(rows), len(other))
    if related and count == len(rows) == len(other):
        return count
    if count < _FEWEST or not (related or _is_unlike_two_runs(rows, other, count, whole)):
        return 0
    goes_on_differently = count == trials >= _FEWEST_WITHOUT_TIMES
    return count if whole or goes_on_differently or _is_beyond_chance(agree[:trials], count) else 0


def _length_by_times(alike: np.ndarray, agree: np.ndarray, on_time: np.ndarray) -> int:
    """Up to the last like time. Cells may have been corrected, or a stimulus renamed."""
    for end in (len(on_time) - _leading(~on_time[::-1]), _leading(on_time & alike)):
        shares = [part[:end].sum() / max(end, _FEWEST) for part in (on_time, agree, alike)]
        if min(shares[:2]) >= 0.95 and shares[2] >= 0.5:
            return end
    return 0


def _is_unlike_two_runs(a: _Rows, b: _Rows, count: int, whole: bool) -> bool:
    """Whether ``count`` like answers can show a copy where neither times nor names do."""
    if max(a.agreement, b.agreement) ** count > 1e-4:
        return False
    if a.first["participant"] and b.first["participant"]:
        return True
    in_series = len({re.sub(r"\d+", "", str(rows.table.path)) for rows in (a, b)}) == 1
    return whole and count >= _FEWEST_BETWEEN_STRANGERS and not in_series


def _is_beyond_chance(agree: np.ndarray, start: int) -> bool:
    """Whether so many like answers at the start are too many for how well the rest agree."""
    rest = agree[start:]
    consistency = (rest.sum() + 19) / (len(rest) + 20)  # with few left, assume a careful observer
    return consistency**start < 1e-3


def _differ_in(name: str, a: _Rows, row_a: int, b: _Rows, row_b: int) -> bool:
    if name not in a.first or name not in b.first:
        return False
    cells = a.table.trials[name].iloc[row_a], b.table.trials[name].iloc[row_b]
    return all(cells) and value_key(cells[0]) != value_key(cells[1])


def _leading(holds: np.ndarray) -> int:
    return int(np.argmin(np.append(holds, False)))


def _related(a: _Rows, b: _Rows) -> bool:
    """Whether the files' names say that one is a copy of the other, or one joins others."""
    one_person = a.first["participant"] and b.first["participant"]
    if a.joins_others or b.joins_others or (one_person and a.shares_file != b.shares_file):
        return True
    one, two = a.table.path.resolve(), b.table.path.resolve()
    unnamed = [rows for rows in (a, b) if not rows.first["participant"]]
    who = a.first["participant"] or b.first["participant"]
    if who and unnamed and _contains(unnamed[0].table.path.stem, who):
        return True
    short, long = sorted((one.stem, two.stem), key=len)
    if short != long:
        return _contains(long, short)
    elsewhere = " ".join(set(one.parent.parts) ^ set(two.parent.parts))
    return not elsewhere or bool(_COPY_WORD.search(elsewhere))


def _contains(name: str, part: str) -> bool:
    """``p1 - Copy`` contains ``p1``, and ``p10`` does not."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(person_key(part))}(?![^\W_])", person_key(name)))
