"""Recognising a tester: by their link, their browser or a personal key."""
