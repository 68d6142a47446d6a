"""The field guide's pictures of species."""
