"""`fsframe plugins`."""

import json
from typing import Annotated

from typer import Argument

from fsframe.cli import options


def plugins(
    name: Annotated[str | None, Argument(help="Show this one's parameters. Default: list all.")] = None,
    plugin: options.Plugin = None,
    as_json: options.Json = False,
) -> None:
    """List the algorithms, evaluators, samplers, add-ons and presets, or show the parameters of one."""
    # Imported here, so that --help stays instant.
    from fsframe.registry.registry import Registry
    from fsframe.reports.plugins import describe_named, describe_registry, print_named, print_registry
    from fsframe.reports.text import new_console

    with options.stdout_kept_for(as_json):
        registry = Registry(plugin or ())
        result = describe_registry(registry) if name is None else describe_named(registry, name)
    if as_json:
        print(json.dumps(result, indent=2, default=str))
    else:
        (print_registry if name is None else print_named)(new_console(), result)
