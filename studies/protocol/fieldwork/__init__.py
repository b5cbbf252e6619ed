"""The specs of recruitment, of testers' sources and of quality checks."""
