"""Who may do what in a study, and the record of what they did."""
