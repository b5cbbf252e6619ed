"""What all methods share: tests, intervals, effect sizes and Holm's correction."""
