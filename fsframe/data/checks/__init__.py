"""What would flatter a score or spoil a prediction: copies, identifiers, leaks and strange values."""
