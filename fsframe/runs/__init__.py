"""The run folder and its stored model."""
