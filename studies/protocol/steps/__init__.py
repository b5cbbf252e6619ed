"""The specs of steps."""
