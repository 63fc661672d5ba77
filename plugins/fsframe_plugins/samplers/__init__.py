"""Samplers: each chooses which training rows a model learns from."""
