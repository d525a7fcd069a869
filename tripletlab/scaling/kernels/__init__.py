"""The compiled inner loops. The modules one level up check and arrange what they are given."""
