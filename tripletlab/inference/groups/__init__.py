"""Several observers' scales together, after Sauer, Künstle, Wichmann and Wahl (2024).

The observer is the unit of every test and error bar here. Trials are never pooled.
"""

LEVEL = 0.9
"""The share that intervals cover, as in a participant's report."""
ALPHA = 0.05
