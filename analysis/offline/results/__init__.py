"""An evaluation's results, from its stored parts or from lists that were made elsewhere."""
