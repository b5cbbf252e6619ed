"""The `study` and `recruit` commands."""
