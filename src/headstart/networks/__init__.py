"""Layers, pretext tasks and the training loop. Knows tensors only."""
