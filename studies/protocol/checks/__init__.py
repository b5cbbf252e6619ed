"""The checks that a draft must pass to be published."""
