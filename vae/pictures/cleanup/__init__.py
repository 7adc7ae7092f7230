"""Finds a digit or a garment in a photo, and frames it as its data set does."""
