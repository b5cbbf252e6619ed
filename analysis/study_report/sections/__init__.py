"""The sections of a study's report. `analysis.document.outline` says how to add one."""
