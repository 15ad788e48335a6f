"""Keep Python's type names, such as <bool> and <list[str]>, out of --help."""

from typing import Any

import typer


def hide_types(command: Any) -> None:
    """Blank the type column for flags and arguments, where typer has no setting for it."""
    for parameter in command.get_params(typer.Context(command)):
        if parameter.param_type_name == "argument" or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: None
    for subcommand in getattr(command, "commands", {}).values():
        hide_types(subcommand)
