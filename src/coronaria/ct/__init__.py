"""Coronary CT reformats."""
