"""Simulated scans with exactly known truth."""
