"""Models that score subsets."""
