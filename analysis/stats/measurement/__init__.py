"""The quality of measures: reliability, factor structure and agreement between raters."""
