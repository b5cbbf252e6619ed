"""How a design changes between versions: renamed keys, and keys that mean something else. No Django."""
