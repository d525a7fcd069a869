"""A used folder loses earlier results, and nothing else."""

import os
import shutil
import time

import pytest

import tripletlab as tl
from tests.analysis.test_study import QUICK, answers, save
from tests.sessions import experiment, nearest
from tests.storage.test_resuming import interrupt
from tripletlab.analysis import study
from tripletlab.analysis.output import MANIFEST, replacing_results

OWN = ["notes.txt", "figures/mine.svg", "participants/id-c/notes.txt", "participants/list.csv"]


def files(folder):
    return {p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file()}


def write(folder, names, text="mine"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    return [save(folder / f"{who}.csv", answers(n, trials=90)) for n, who in enumerate("abc")]


@pytest.fixture(scope="module")
def group(tables, tmp_path_factory):
    return tl.analyze(tables, tmp_path_factory.mktemp("group"), **QUICK).report.parent


@pytest.fixture(params=["with a manifest", "without"])
def used(request, group, tmp_path):
    out = shutil.copytree(group, tmp_path / "used")
    if request.param == "without":
        (out / MANIFEST).unlink()
    return out


def test_earlier_results_go_and_the_users_files_stay(tables, used, tmp_path):
    write(used, OWN)
    tl.analyze(tables[0], used, **QUICK)
    fresh = tl.analyze(tables[0], tmp_path / "fresh", **QUICK).report.parent
    assert files(used) == files(fresh) | set(OWN)
    assert not (used / "participants/id-b").exists()
    assert {(used / name).read_text() for name in OWN} == {"mine"}


@pytest.mark.parametrize("name", ["report.html", "quality.csv", "participants/id-b/scale.csv"])
def test_a_file_of_the_users_is_refused_before_the_work(tables, used, tmp_path, monkeypatch, name):
    monkeypatch.delattr(study, "spread")
    write(tmp_path / "own", [name])
    with (used / name).open("a") as edited:
        edited.write("checked by Anna")
    os.utime(used / name, (time.time() + 600,) * 2)
    for out in (tmp_path / "own", used):
        before = {path: (out / path).read_bytes() for path in files(out)}
        with pytest.raises(tl.InputError, match=r"would replace .*Move or rename it"):
            tl.analyze(tables, out, **QUICK)
        assert {path: (out / path).read_bytes() for path in files(out)} == before


def test_figures_of_any_kind_make_way_for_the_users(tmp_path):
    write(tmp_path, ["figures/scale.pdf"])
    for names in (["figures/scale.pdf", "figures/old.png"], ["figures/scale.pdf"]):
        with replacing_results(tmp_path) as draft:
            write(draft, [*names, "report.html"])
    assert files(tmp_path) == {MANIFEST, "report.html", "figures/scale.pdf", "figures/scale-2.pdf"}
    assert (tmp_path / "figures/scale.pdf").read_text() == "mine"


def test_a_failed_run_leaves_the_earlier_results(used):
    before = files(used)
    with pytest.raises(ZeroDivisionError), replacing_results(used) as draft:
        write(draft, ["report.html"], str(1 / 0))
    assert files(used) == before


def test_the_automatic_report_goes_elsewhere_rather_than_replace_a_file(tmp_path, capsys):
    design = {"trials": tl.RandomTrials(3)}
    folder = interrupt(tmp_path, 2, **design)
    write(folder, ["report.html"])
    experiment(**design).simulate(nearest, "p", tmp_path)
    assert (folder / "report.html").read_text() == "mine"
    assert f"Report: {folder / 'results/report.html'}" in capsys.readouterr().out
    assert (folder / "results/report.html").exists()
