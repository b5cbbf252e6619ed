"""Building blocks for Pydantic specs, and their error messages. No Django."""
