"""Image files to scans and back: the only code that opens them."""
