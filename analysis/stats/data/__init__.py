"""Reading a table into one value per participant and condition."""
