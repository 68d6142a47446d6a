"""Classifiers, calibration, evaluation and model files."""
