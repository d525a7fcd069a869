import pytest

from tripletlab.report import figures


@pytest.fixture(scope="module", autouse=True)
def figures_are_drawn_but_saved_empty():
    """Saving is most of the time that a page takes, and tests/report tests it."""
    empty = figures.Drawn("<svg></svg>", {"svg": b"", "pdf": b""}, wide=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(figures, "_save", lambda drawing, alt: empty)
        yield
