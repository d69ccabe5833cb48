"""Training of the network for nuclei. It needs PyTorch."""
