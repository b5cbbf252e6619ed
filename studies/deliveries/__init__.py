"""Mail and credit that are owed to testers, sent by a worker."""
