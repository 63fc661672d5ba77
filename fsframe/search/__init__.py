"""One search: its loop, its state, its moves, and the gate through which subsets are scored."""
