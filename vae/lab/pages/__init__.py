"""A folder for each page: its controls, view and words in Python, beside its script and style."""
