"""Whole commands as functions, which the command line and the Python interface both call."""
