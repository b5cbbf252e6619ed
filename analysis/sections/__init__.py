"""The sections, tables and charts that several kinds of report share."""
