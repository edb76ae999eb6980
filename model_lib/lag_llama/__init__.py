"""Lag-Llama Retail: the network, its head, its training and its checkpoints."""
