"""Summaries, associations and sample weights."""
