"""Results drawn on matplotlib axes, for the reports and for figures of your own."""
