"""Intravascular OCT pullbacks."""
