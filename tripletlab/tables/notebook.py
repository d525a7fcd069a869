"""How an object that holds a table looks in a notebook."""

from html import escape

import pandas as pd


def notebook_view(subject: object, table: pd.DataFrame) -> str:
    """The object's repr above the first and last rows of the table, with all text escaped."""
    return f"<p>{escape(repr(subject))}</p>{table.to_html(max_rows=10)}"
