"""One search: its loop, state, moves and guide."""
