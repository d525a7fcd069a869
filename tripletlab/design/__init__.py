"""What is asked, when, and in which order."""
