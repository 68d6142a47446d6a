"""Pretrained networks on ONNX Runtime."""
