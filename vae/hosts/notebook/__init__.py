"""The notebook host: the live pages in a cell, over the kernel's own connection."""
