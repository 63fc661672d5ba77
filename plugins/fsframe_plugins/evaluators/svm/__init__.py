"""A compiled support vector machine."""
