"""The sections of an experiment's report. `analysis.document.outline` says how to add one."""
