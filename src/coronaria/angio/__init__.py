"""X-ray angiograms."""
