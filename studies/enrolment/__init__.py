"""Who has a place in a study, in which wave, and what they are owed."""
