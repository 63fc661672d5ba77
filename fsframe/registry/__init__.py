"""Finding plugins, and calling their hooks so that a fault names its plugin."""
