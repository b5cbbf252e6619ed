"""Following a study while it runs: the Monitor and Testers tabs."""
