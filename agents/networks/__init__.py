"""Trained networks, played in NumPy or by ONNX Runtime, and their files."""
