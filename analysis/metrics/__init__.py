"""Measures of a list of items: pure functions, with None for what is undefined."""
