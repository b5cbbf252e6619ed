"""Previews and pilot runs of a draft."""
