"""Whole commands as functions. The command line and the selector are thin faces on these."""
