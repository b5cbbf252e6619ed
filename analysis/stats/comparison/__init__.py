"""Choosing the method for a design, running it and assembling the result."""
