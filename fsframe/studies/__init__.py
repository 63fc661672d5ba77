"""Whole jobs, made of searches and scores."""
