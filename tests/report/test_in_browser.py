"""Reports as Chromium lays them out."""

import base64
import io
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

import tripletlab as tl
from tests.analysis.made_up import observed, thumbnail, true_scale
from tripletlab.analysis.participant import analyze_recording
from tripletlab.report.page import Section, write_page
from tripletlab.report.scale import scale_blocks

HOSTILE = (
    "<script>document.title='run'</script>",
    '"><img src=x onerror=alert(1)>',
    "</svg></table><b>bold",
    "{{ 7 * 7 }} &amp; $x$",
    "=1+1",
    "007",
    "猫と犬",
    "قطة",
)
BOXES = """return [...arguments[0].querySelectorAll(arguments[1])].map(element => {
    const box = element.getBoundingClientRect();
    return [box.left, box.top, box.right, box.bottom];
})"""


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def assert_all_text_is_visible(browser):
    for figure in find(browser, "figure"):
        frame = browser.execute_script(BOXES, figure, "svg")[0]
        boxes = np.array(browser.execute_script(BOXES, figure, "text, image"))
        boxes = boxes[boxes[:, 2] > boxes[:, 0]]
        assert np.all(boxes[:, :2] >= np.subtract(frame[:2], 1)), figure.text
        assert np.all(boxes[:, 2:] <= np.add(frame[2:], 1)), figure.text


@pytest.fixture(scope="module")
def session_report(tmp_path_factory):
    """The report of a simulated session with pictures, parameters, classes and gaze."""
    out, scale = tmp_path_factory.mktemp("session"), true_scale(12, 2)
    arrays = {
        f"disc {i}": np.array(Image.open(io.BytesIO(thumbnail(p)))) for i, p in enumerate(scale)
    }
    parameters = {"hue": scale[:, 0], "class": np.where(scale[:, 1] > 0, "large", "small")}
    experiment = tl.Experiment(
        "discs",
        tl.Stimuli.from_arrays(arrays, parameters),
        tl.OddOneOut(),
        tl.RandomTrials(300),
        display=tl.Monitor(tracker=tl.IoHubTracker("mouse")),
    )
    session = experiment.simulate(tl.AdditiveObserver(scale, 0.4), out=out, seed=0)
    return session.path.parent / "report.html"


def test_the_report_reads_top_down_and_needs_nothing_but_itself(browser, session_report, tmp_path):
    alone = tmp_path / "report.html"
    alone.write_bytes(session_report.read_bytes())
    browser.get_log("browser")
    browser.get(alone.as_uri())
    assert [heading.text for heading in find(browser, "h2")] == [
        "Finding",
        "Scale",
        "Dimension",
        "Stability",
        "Metric violations",
        "Data quality",
        "Timing",
        "Tracking",
        "Methods",
    ]
    assert find(browser, ".headline")[0].text == "The observer's scale has 2 dimensions."
    assert [mark.text for mark in find(browser, ".mark")] == ["Simulated data"]
    assert browser.get_log("browser") == []  # a blocked request or a malformed path shows here
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert not re.search(r"\b(nan|None|inf)\b", find(browser, "body")[0].text)
    assert_all_text_is_visible(browser)


def test_pointing_at_a_picture_names_the_stimulus_that_it_shows(browser, session_report):
    browser.get(session_report.as_uri())
    for number in (0, 5, 11):
        marker = browser.execute_script(
            "const title = [...document.querySelectorAll('image > title')]"
            ".find(title => title.textContent == arguments[0]);"
            "title.parentNode.scrollIntoView({block: 'center'}); return title.parentNode",
            f"disc {number}",
        )
        seen = Image.open(io.BytesIO(marker.screenshot_as_png)).convert("RGB")
        true = Image.open(io.BytesIO(thumbnail(true_scale(12, 2)[number])))
        centre = seen.getpixel((seen.width // 2, seen.height // 2))
        assert centre == pytest.approx(true.getpixel((48, 48)), abs=1)  # resampling rounds
        ActionChains(browser, duration=0).move_to_element(marker).perform()
        named = browser.execute_script(
            "return document.querySelector(':hover > title').textContent"
        )
        assert named == f"disc {number}"


def test_each_figure_has_alt_text_and_downloads_from_a_page_alone(
    browser, session_report, tmp_path
):
    alone = tmp_path / "report.html"
    alone.write_bytes(session_report.read_bytes())
    browser.get(alone.as_uri())
    assert all(len(svg.accessible_name) > 25 for svg in find(browser, "figure > svg"))
    links = find(browser, "figcaption a")
    names = [link.get_attribute("download") for link in links]
    assert len(set(names)) == 2 * len(find(browser, "figure")) >= 20
    assert set(names) == {path.name for path in session_report.parent.glob("figures/*")}
    downloads = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    for link, name in zip(links, ["scale.svg", "scale.pdf"], strict=False):
        link.click()
        saved, file = (session_report.parent / "figures" / name).read_bytes(), tmp_path / name
        WebDriverWait(browser, 60, 0.05).until(
            lambda _, f=file, s=saved: f.exists() and f.read_bytes() == s
        )
    browser.get((tmp_path / "scale.svg").as_uri())
    assert len(find(browser, "image")) == 12 and not find(browser, "parsererror")


def test_the_report_fits_paper_and_a_phone(browser, session_report):
    browser.get(session_report.as_uri())
    pages = len(re.findall(rb"/Type\s*/Page\b", base64.b64decode(browser.print_page())))
    assert 3 <= pages <= 8
    for media, width in (("print", 670), ("screen", 400)):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        needed = browser.execute_script("return document.documentElement.scrollWidth")
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        assert needed <= width


@pytest.mark.parametrize("pictures", [True, False], ids=["pictures", "words"])
@pytest.mark.parametrize(("n", "d"), [(5, 2), (30, 1), (30, 3), (160, 1), (300, 2)])
def test_every_stimulus_is_drawn_and_none_hides_another(browser, tmp_path, n, d, pictures):
    values = true_scale(n, d)
    values[: n // 3] = values[0]  # some that cannot be told apart at all
    labels = [f"Word {number}" for number in range(n)]
    thumbnails = dict(zip(labels, map(thumbnail, values), strict=True)) if pictures else {}
    scale = {"labels": labels, "values": values.tolist(), "distances": None}
    scale |= {"low": (values - 0.1).tolist(), "high": (values + 0.1).tolist()}
    scale["neighbours"] = [[0, 1, 2]] * n
    results = {"participant": "p", "scale": scale, "parameters": {}, "dimension": d}
    section = Section("Scale", scale_blocks(results, thumbnails, "intervals"))
    browser.get(write_page(tmp_path / "report.html", "title", [section]).as_uri())
    assert_all_text_is_visible(browser)
    for figure in find(browser, "figure"):
        boxes = np.array(browser.execute_script(BOXES, figure, ":is(text, image):has(title)"))
        if (n, d, pictures) == (30, 1, False):  # named along the axis
            assert set(labels) <= set(figure.text.splitlines())
            continue
        overlap = (boxes[:, None, :2] < boxes[:, 2:] - 0.5) & (
            boxes[:, :2] < boxes[:, None, 2:] - 0.5
        )
        assert overlap.all(axis=2).sum() == len(boxes) == n


@pytest.mark.parametrize("d", [1, 2])
def test_labels_and_ids_stay_text(browser, tmp_path, d):
    parameters = pd.DataFrame({HOSTILE[1]: true_scale(8, d)[:, 0], "class": HOSTILE[:2] * 4})
    recording = observed(8, d, 300, labels=HOSTILE, parameters=parameters)
    recording = replace(recording, participant=HOSTILE[0], left_out={HOSTILE[2]: 1})
    browser.get(analyze_recording(recording, tmp_path).as_uri())
    assert browser.title == HOSTILE[0]
    assert not find(browser, "script, img, b")
    names = {title.get_attribute("textContent") for title in find(browser, "figure title")}
    assert set(HOSTILE) <= names
    assert_all_text_is_visible(browser)
    assert ",'=1+1," in (tmp_path / "scale.csv").read_text(encoding="utf-8-sig")


def test_a_headset_session_shows_head_speeds_and_gaze(browser, tmp_path):
    experiment = tl.Experiment(
        "lenses",
        tl.progressive_lenses([(-5, 1), (0, 1), (0, 3), (5, 3)]),
        tl.Triplet(),
        tl.RandomTrials(12),
        tl.Sequential(duration=1),
        tl.Headset(gaze="openxr"),
    )
    folder = experiment.simulate(out=tmp_path, seed=0).path.parent
    browser.get((folder / "report.html").as_uri())
    (results,) = json.loads((folder / "results.json").read_text())["participants"].values()
    text, tracking = find(browser, "body")[0].text, results["tracking"]
    assert f"pitch {tracking['head']['mean']['pitch']:.1f}°/s" in text
    assert f"{tracking['gaze']['solid_angle_deg2']:,.0f} square degrees" in text
    assert (folder / "figures" / "gaze-density.svg").exists()
    assert_all_text_is_visible(browser)
