"""The analysis of online experiments, with the user as the unit."""
