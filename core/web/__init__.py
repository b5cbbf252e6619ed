"""Middleware and other helpers for incoming and outgoing HTTP requests."""
