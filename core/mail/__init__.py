"""Sending e-mail within the mail server's limits."""
