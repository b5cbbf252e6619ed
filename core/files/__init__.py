"""Uploaded, stored, temporary and downloaded files."""
