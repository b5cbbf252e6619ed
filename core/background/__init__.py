"""Background jobs, the lanes that they run in, and the health of their workers."""
