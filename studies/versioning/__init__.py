"""A study's draft, publishing it, and loading its published versions."""
