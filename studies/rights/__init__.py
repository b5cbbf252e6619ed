"""What testers can do with their data: keep a copy, withdraw, erase."""
