"""Regression models: linear, mixed, logistic, ordinal, survival and mediation."""
