"""Flags on doubtful data, and exclusions."""
