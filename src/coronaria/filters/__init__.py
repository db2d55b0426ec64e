"""Preprocessing and region features."""
