"""Simulated testers, who go through the real views and forms."""
