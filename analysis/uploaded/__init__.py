"""The statistics and the report for a table that was collected elsewhere."""
