"""Data sets, and the way from pictures and strokes to model input."""
