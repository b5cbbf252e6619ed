"""What may leave the team, in a replication bundle or by a report's link, and the links themselves."""
