"""The further checks of an evaluation: clusters of users, cost, and fake raters."""
