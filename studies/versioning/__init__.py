"""Saving a study's draft, and publishing it as a version."""
