"""An evaluation's report."""
