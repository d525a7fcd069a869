"""Draws results and computes none."""
