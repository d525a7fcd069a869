"""The response type that docs/architecture.md adds, taken from that page."""

import re
from pathlib import Path


def graded_triplet():
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
    code = re.search(r"(?s)## Adding a response type.*?```python\n(.*?)\ngraded = ", page)[1]
    exec(code, names := {"__name__": "__main__"})
    return names["GradedTriplet"]()
