"""The two papers as published. docs/papers.md gives the choices that they leave open."""
