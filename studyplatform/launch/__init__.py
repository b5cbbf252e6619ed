"""The launch check: what a draft would really do, before money is spent."""
