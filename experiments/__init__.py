"""Online A/B experiments on a deployed recommender."""
