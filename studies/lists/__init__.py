"""The lists of items that testers are shown."""
