"""A study's report, from its tidy tables to its document."""
