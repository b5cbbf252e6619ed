"""The charts of studies and uploaded tables, and the canvas that every report draws on."""
