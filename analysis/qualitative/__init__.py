"""What testers said: suggested themes, masking and agreement. No Django."""
