from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.markers import CELL, place
from tripletlab.report.page import Figure, Section, write_page
from tripletlab.report.references import cite, references_in
from tripletlab.report.scale import planes, scale_figures

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
NOTHING = np.empty((0, 4))


def chart():
    return Chart(
        Axis.numeric("x", [0, 10], margin=0), Axis.numeric("y", [0, 1], margin=0), 200, 100
    )


@quick
@given(st.lists(st.floats(-1e12, 1e12) | st.just(np.nan), min_size=1))
def test_an_axis_holds_its_values_and_has_a_few_distinct_ticks(values):
    axis = Axis.numeric("x", values)
    assert all(axis.low <= value <= axis.high for value in values if not np.isnan(value))
    assert 2 <= len({text for _, text in axis.ticks}) == len(axis.ticks) <= 8


def test_values_land_where_the_axes_say():
    across, down = chart().pixels([0, 5, 10], [0, 0.25, 1])
    assert (across.tolist(), down.tolist()) == ([0, 100, 200], [100, 75, 0])


def test_a_missing_value_breaks_a_line():
    drawn = chart()
    drawn.line([0, 5, 6, 10], [0, 1, None, 1])
    assert 'd="M0.0 100.0L100.0 0.0M200.0 0.0"' in drawn.svg("alt")


@quick
@given(st.text(st.characters(), min_size=1))
def test_any_label_gives_well_formed_svg(label):
    drawn = Chart(Axis.named(label, [label]), Axis.numeric(label, [1]))
    drawn.points([0], [1], names=[label])
    drawn.legend({label: 0})
    root = ElementTree.fromstring(drawn.svg(label, standalone=True).encode())
    assert {element.tag.split("}")[1] for element in root.iter()} <= {
        "svg",
        "g",
        "path",
        "text",
        "title",
    }


@pytest.mark.parametrize("spread", [0, 20, 150])
def test_markers_never_overlap_or_leave_the_chart(spread):
    rng = np.random.default_rng(spread)
    wanted, sizes = rng.normal(300, spread, (150, 2)), rng.uniform(8, 30, (150, 2))
    centres = place(wanted, sizes, (600, 600), NOTHING)
    overlap = (np.abs(centres[:, None] - centres) < (sizes[:, None] + sizes) / 2).all(axis=2)
    assert overlap.sum() == len(centres)
    assert np.all(np.abs(centres - 300) + sizes / 2 <= 300)


def test_a_marker_with_room_stays_on_its_point():
    wanted = np.array([[50.0, 50], [200, 120]])
    assert np.abs(place(wanted, np.full((2, 2), 40), (300, 300), NOTHING) - wanted).max() <= CELL


@pytest.mark.parametrize("dimensions", range(2, 11))
def test_every_dimension_is_drawn(dimensions):
    assert set(np.ravel(planes(dimensions))) == set(range(dimensions))


def test_a_second_parameter_becomes_the_lines_of_the_first():
    parameters = {"sph": [-5, 0, 5, -5, 0, 5], "add": [1, 1, 1, 3, 3, 3], "note": list("abcdef")}
    scale = {"labels": list("abcdef"), "values": [[value] for value in range(6)], "low": None}
    _, against_sph, against_add = scale_figures(scale, parameters, {})
    assert ">add 1<" in against_sph.chart.svg("") and ">add 3<" in against_sph.chart.svg("")
    assert ">sph -5<" in against_add.chart.svg("")


def test_figure_files_stay_in_their_folder_and_go_when_the_figure_does(tmp_path):
    def write(*names):
        figures = [Figure(name, chart(), "caption", "alt") for name in names]
        write_page(tmp_path / "out" / "report.html", "title", [Section("section", figures)])
        return sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.svg"))

    assert write("../../up", "UP") == ["out/figures/up-1.svg", "out/figures/up.svg"]
    (tmp_path / "out" / "figures" / "mine.svg").write_text("the researcher's own")
    assert write("other") == ["out/figures/mine.svg", "out/figures/other.svg"]


def test_only_what_is_cited_is_listed():
    listed = references_in(f"Aligned {cite('holm', 'gower')}.")
    assert [line.split(",")[0] for line in listed] == ["Gower", "Holm"]
