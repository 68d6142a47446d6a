"""What is measured, and what the words and flags mean."""
