"""Models that score subsets, one a file."""
