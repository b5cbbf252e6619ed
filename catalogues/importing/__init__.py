"""From users' files to a catalogue in memory."""
