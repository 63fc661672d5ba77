"""`python -m fsframe`."""

from fsframe.cli.main import run

run()
