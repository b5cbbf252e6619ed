"""Editing a draft in the admin, with pages and forms generated from the specs."""
