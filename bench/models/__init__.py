"""Whole ONNX models that hold deformable convolutions, and what running one costs."""
