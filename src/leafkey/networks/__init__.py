"""The neural networks, behind one interface to ONNX Runtime."""
