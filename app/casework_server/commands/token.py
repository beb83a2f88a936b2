"""`casework token`."""

import click

from casework.auth.callers import Role
from casework.auth.tokens import issue_token, read_token
from casework.deadlines.durations import nominal, parse_duration
from casework_server.settings import Settings, from_environment

_ROLES = click.Choice([role.value for role in Role], case_sensitive=False)


@click.command("token")
@click.argument("user")
@click.argument("more_roles", nargs=-1, type=_ROLES, metavar="")
@click.option("--role", "roles", multiple=True, required=True, type=_ROLES, help="Repeat it for more roles.")
@click.option("--group", "groups", multiple=True, help="Repeat it for more groups.")
@click.option("--ttl", default="PT8H", show_default=True, help="How long it lasts, in ISO 8601.")
@click.option("--name", help="The person's name, for the directory.")
@click.option("--email", help="The person's address, for notifications.")
def command(
    user: str,
    more_roles: tuple[str, ...],
    roles: tuple[str, ...],
    groups: tuple[str, ...],
    ttl: str,
    name: str | None,
    email: str | None,
) -> None:
    """Print a token for USER, to send as `Authorization: Bearer`."""
    lifetime = nominal(parse_duration(ttl, "--ttl"))
    secret = from_environment(Settings).signing_key()
    token = issue_token(secret, user, roles + more_roles, groups, lifetime, name, email)
    read_token(secret, token)  # better refused here than by the server
    click.echo(token)
