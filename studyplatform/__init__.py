"""User studies of recommender systems, from the design to the report."""
