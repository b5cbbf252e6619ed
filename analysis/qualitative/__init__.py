"""Analysis of testers' comments: suggested themes, masking and agreement. It needs no Django."""
