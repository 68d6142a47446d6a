"""Data sets, fitting, evaluation and model files."""
