"""A compiled random forest on balanced parts of the rows."""
