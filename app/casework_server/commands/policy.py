"""`casework policy`, and reading the policy file."""

from pathlib import Path

import click

from casework.errors import SetupError
from casework.policy import BUILT_IN, Policy, built_in_policy, parse_policy
from casework.policy.explaining import explain
from casework.policy.parsing import MAX_POLICY_CHARACTERS


def load_policy(path: Path | None) -> Policy:
    if path is None:
        return built_in_policy()
    try:
        with path.open(encoding="utf-8-sig") as file:
            return parse_policy(file.read(MAX_POLICY_CHARACTERS + 1))
    except OSError as error:
        raise SetupError(f"Cannot read the policy {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"The policy {path} is not UTF-8 text. Save it as UTF-8.") from None
    except SetupError as error:
        raise SetupError(f"Policy {path}: {error}") from None


@click.group("policy")
def command() -> None:
    """Write and check an agency's policy file."""


@command.command()
@click.argument("path", type=click.Path(path_type=Path, allow_dash=True), default="policy.toml")
def init(path: Path) -> None:
    """Write the built-in policy, with comments, to PATH (policy.toml; - prints it)."""
    if str(path) == "-":
        click.echo(BUILT_IN, nl=False)
        return
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(BUILT_IN)
    except OSError as error:
        raise click.ClickException(f"Cannot create {path}: {error.strerror}.") from None
    click.echo(f"Wrote {path}. Edit it, run `casework policy check {path}`, then set CASEWORK_POLICY={path}")


@command.command()
@click.argument("path", type=click.Path(path_type=Path), required=False, envvar="CASEWORK_POLICY")
def check(path: Path | None) -> None:
    """Check the policy at PATH (else CASEWORK_POLICY, else the built-in one) and say what it means."""
    policy = load_policy(path)
    heading = "The policy is valid." if path else "No file was named, so this is the built-in policy."
    click.echo(f"{heading} Events decided under it carry the id {policy.id}.\n\n{explain(policy)}")
