"""A tester's way through a study, from page to page."""
