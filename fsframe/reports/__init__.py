"""Results as plain data, and the terminal summaries and HTML pages that are drawn from them."""
