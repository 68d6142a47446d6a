"""Training for the three small scorers in src/leafkey/data/."""
