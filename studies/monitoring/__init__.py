"""Following a study while it runs."""
