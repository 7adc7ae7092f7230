"""One module for each page. A page lays out widgets and calls the library."""
