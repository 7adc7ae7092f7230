"""A folder for each lesson: its words and view in Python, beside its script."""
