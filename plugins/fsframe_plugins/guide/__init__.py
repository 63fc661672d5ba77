"""The default guide, which ranks the features and chooses a size, and the guard, which chooses the winner."""
