"""The `casework` command. Each module in commands/ is a subcommand, imported only when it is used."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from casework.errors import CaseworkError
from casework_server import commands

_MODULES = {module.name.rstrip("_"): module.name for module in iter_modules(commands.__path__)}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = import_module(f"{commands.__name__}.{_MODULES[cmd_name]}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CaseworkError as error:
            raise click.ClickException(error.message) from None


@click.group(cls=_Commands)
@click.version_option(package_name="casework")
def main() -> None:
    """A GraphQL server for human work with deadlines."""
