"""A study's rows as tidy tables, which exports and reports both read."""
