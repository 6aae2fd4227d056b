"""Keeps ONNX Runtime from sending telemetry, here and in the program under test."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
