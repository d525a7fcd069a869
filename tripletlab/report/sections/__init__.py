"""The sections of one participant's report. Each turns results into blocks for the page."""

from typing import Any

Results = dict[str, Any]
"""One participant's entry in ``results.json``."""
