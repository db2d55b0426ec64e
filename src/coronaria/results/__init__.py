"""Frozen types and their JSON form."""
