"""Pretrained text models on ONNX Runtime, which `encoders.Embedding` runs."""
