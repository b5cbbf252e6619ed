"""Locks and prepared statements, on SQLite and PostgreSQL."""
