"""The typed document that every report builds, and a writer for each format."""
