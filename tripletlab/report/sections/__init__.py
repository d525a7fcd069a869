"""The sections of one participant's report. Each turns results into blocks for the page."""
