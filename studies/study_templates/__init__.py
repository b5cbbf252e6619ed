"""Ways to begin a study: from a template, a clone or a file."""
