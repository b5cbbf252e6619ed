"""Trying a draft before it is published."""
