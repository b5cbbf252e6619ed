"""Researchers' coding of comments: its rows, its rules and its pages."""
