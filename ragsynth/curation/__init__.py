"""From candidates to a golden set."""
