"""Optional passes that run pretrained models: image embeddings, speech recognition and OCR.

Their libraries are installed by the `recognise` extra.
"""

import os

# ONNX Runtime sends telemetry unless this is set before it is imported. No data may leave the user's machine.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
