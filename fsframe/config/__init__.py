"""From options, as a user gives them, to a checked plan."""
