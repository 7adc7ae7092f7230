"""Presets, the loop, the run folder and its figures."""
