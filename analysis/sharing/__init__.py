"""Sharing a report by a link, with only those of testers' words that its owner chose."""
