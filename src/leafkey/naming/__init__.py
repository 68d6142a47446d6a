"""Species identification: descriptors, classifiers, calibration and explanations."""
