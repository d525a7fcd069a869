import re
import shutil
from pathlib import Path

import pytest

import tripletlab as tl

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(text(p))], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    for folder in ("stimuli", "experiments"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    names = {"__name__": __name__}
    for block in EXAMPLE.findall(text(page)):
        exec(compile(block, page.name, "exec"), names)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", text(page)):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert [p.name for p in PAGES[1:] if f"(docs/{p.name})" not in text(PAGES[0])] == []


def test_the_reference_has_every_public_name():
    reference = text(ROOT / "docs/api.md")
    assert [name for name in tl.__all__ if not re.search(rf"`{name}\b", reference)] == []
    assert all(getattr(tl, name).__doc__ for name in tl.__all__)
