"""The types of step at work: each class owns its form, template and recording."""
