"""The sections of a table's report. `analysis.document.outline` says how to add one."""
