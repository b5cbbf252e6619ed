"""How many testers a study needs, and what they cost."""
