"""The plugins that ship with fsframe. They use only its public names, like anyone else's."""
