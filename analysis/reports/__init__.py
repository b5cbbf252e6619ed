"""From tidy tables to figures, sentences and one HTML file."""
