"""How results print, at a prompt and in a notebook."""

from html import escape
from typing import Any


class Summarised(dict[str, Any]):
    """A participant's or a group's results. ``dict(results)`` prints every number."""

    def __repr__(self) -> str:
        return f"<{self._title()}: {self['finding'][0]}>"

    def _repr_html_(self) -> str:
        warnings = "".join(f"<li>{escape(warning)}</li>" for warning in self["warnings"])
        return (
            f"<p><b>{escape(self._title())}.</b> {escape(' '.join(self['finding']))}</p>"
            f"<ul>{warnings}</ul><p><small>Keys: {escape(', '.join(self))}</small></p>"
        )

    def _title(self) -> str:
        return f"Results of {self.get('participant', 'the group')}"
