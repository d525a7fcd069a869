"""Tables of responses from other tools, as `Recording`s."""

from tripletlab.storage.importing.coding import Coding
from tripletlab.storage.importing.recordings import import_tables, to_recording
from tripletlab.storage.importing.trials import TrialTable, read_trials

__all__ = ["Coding", "TrialTable", "import_tables", "read_trials", "to_recording"]
