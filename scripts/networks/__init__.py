"""Training for the three networks that ship in the package. Needs torch and onnx, which leafkey itself does not."""
