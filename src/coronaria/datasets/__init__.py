"""Labelled sets and reviewed scans as samples."""
