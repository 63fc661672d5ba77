"""A compiled NBSVM (Wang and Manning)."""
