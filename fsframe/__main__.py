"""`python -m fsframe`."""

from fsframe.cli.main import main

raise SystemExit(main())
