"""The design of a study as one document: its schema, checks and file format. No Django."""
