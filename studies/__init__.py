"""Studies: their design, the pages that testers take, and the workspace of researchers."""
