import re
import subprocess
import sys
import zlib
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from tripletlab.plots.drawing import dots, key, name_ticks, title
from tripletlab.report.figures import Figure, render
from tripletlab.report.page import Section, write_page
from tripletlab.report.references import cite, references_in
from tripletlab.report.scale import planes


def labelled(label, name="figure"):
    def draw(ax):
        dots(ax, [0], [1], [label], label=label)
        name_ticks(ax.xaxis, [label])
        title(ax.yaxis, label)
        key(ax)

    return Figure(name, draw, "caption", label)


@pytest.mark.filterwarnings("ignore:Glyph")
@settings(max_examples=6, derandomize=True, deadline=None, database=None)
@given(st.text(st.sampled_from("a$\\{^_<&\"'\x00\n\ud800\uffff"), min_size=1))
def test_any_label_gives_well_formed_svg(label):
    drawn = render(labelled(label))
    ElementTree.fromstring(drawn.files["svg"])
    tags = {element.tag for element in ElementTree.fromstring(drawn.markup).iter()}
    assert tags <= {"svg", "defs", "style", "clipPath", "rect", "g", "path", "use", "text", "title"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("label", ["$5 or $6 …", "_größer <b>", "猫と犬", "α قطة"])
def test_labels_are_editable_text_in_both_files(label, caplog):
    files = render(labelled(label)).files
    texts = [element.text for element in ElementTree.fromstring(files["svg"]).findall(".//{*}text")]
    assert texts.count(label) == 3
    pdf = files["pdf"]
    assert b"/Type3" not in pdf and b"LastResort" not in pdf  # outlines, and boxes
    streams = b"".join(map(zlib.decompress, re.findall(rb"(?s)stream\n(x.*?)\nendstream", pdf)))
    if label.encode("cp1252", "replace").count(b"?"):
        assert all(b"<%04x>" % ord(letter) in streams.lower() for letter in label[:1])
    else:
        assert streams.count(label.encode("cp1252")) == 3
    assert caplog.records == []


def test_the_users_matplotlib_settings_neither_count_nor_change():
    usual = render(labelled("a"))
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "svg.fonttype": "path"}):
        before = matplotlib.rcParams.copy()
        assert render(labelled("a")) == usual
        assert dict.__eq__(before, matplotlib.rcParams)


def test_a_report_starts_no_window_system():
    script = (
        "import sys; from tripletlab.report import participant, group, figures; figures.warm_up();"
        "assert not {'matplotlib.pyplot', 'tkinter', 'PyQt6'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("dimensions", range(1, 11))
def test_every_dimension_is_drawn(dimensions):
    assert set(np.ravel(planes(dimensions))) == set(range(1, dimensions + 1))


def test_figure_files_stay_in_their_folder_and_go_when_the_figure_does(tmp_path):
    def write(*names):
        figures = [labelled("a", name) for name in names]
        write_page(tmp_path / "out" / "report.html", "title", [Section("section", figures)])
        return sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.pdf"))

    assert write("../../up", "UP") == ["out/figures/up-1.pdf", "out/figures/up.pdf"]
    (tmp_path / "out" / "figures" / "mine.pdf").write_text("the researcher's own")
    assert write("other") == ["out/figures/mine.pdf", "out/figures/other.pdf"]


def test_only_what_is_cited_is_listed():
    listed = references_in(f"Aligned {cite('holm', 'gower')}.")
    assert [line.split(",")[0] for line in listed] == ["Gower", "Holm"]
