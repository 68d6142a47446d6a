"""From evidence to ranked species, verdicts and reasons."""
