"""A run as one page that opens offline. It holds no script."""
