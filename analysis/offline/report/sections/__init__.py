"""The sections of an evaluation's report. `analysis.document.outline` says how to add one."""
