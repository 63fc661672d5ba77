"""Scoring a selection on rows that its search never saw, and saying what that shows."""
