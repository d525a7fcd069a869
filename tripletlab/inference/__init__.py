"""What can be concluded: dimension, quality, stability, tracking and groups."""
