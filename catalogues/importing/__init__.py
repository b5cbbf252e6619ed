"""Read users' files into a catalogue in memory."""
