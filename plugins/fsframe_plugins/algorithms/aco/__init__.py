"""Ant colony optimisation, and the mutual information that its ants follow."""
