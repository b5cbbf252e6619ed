"""Running an installation: its settings, its processes and its checks."""
