"""Checkpoints, the records inside them, their migrations, and safe writes."""
