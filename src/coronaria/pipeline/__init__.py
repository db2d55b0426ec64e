"""One scan, from its file to its written result."""
