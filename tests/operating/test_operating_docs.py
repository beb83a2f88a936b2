"""The operator's pages and the container files agree with the product. No container engine is used."""

import json
import re

import click
import msgspec
import pytest
import yaml
from graphql import build_schema, parse, validate

from casework_server import partner_settings as partners
from casework_server.cli import main
from casework_server.settings import PREFIX, Settings, from_environment
from harness.manual import ROOT, examples

KINDS = {
    Settings: PREFIX,
    partners.MailSettings: PREFIX,
    partners.OidcSettings: partners.OIDC_PREFIX,
    partners.WebhookSettings: partners.WEBHOOK_PREFIX,
}
FIELDS = {
    prefix + field.name.upper(): field
    for kind, prefix in KINDS.items()
    for field in msgspec.structs.fields(kind)
}


def read(path):
    return (ROOT / path).read_text("utf-8")


def assert_parses(name, *arguments):
    main.get_command(click.Context(main), name).make_context(name, list(arguments))


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `(CASEWORK_\w+)` \| (.*?) \|", read("docs/settings.md"), re.MULTILINE))
    assert listed.keys() == FIELDS.keys()
    for name, field in FIELDS.items():
        if field.default:
            values = field.default if isinstance(field.default, tuple) else [field.default]
            assert listed[name] == f"`{','.join(map(str, values))}`", name
    assert "`CASEWORK_LIMIT_*`" in read("docs/settings.md")
    assert "CASEWORK_LIMIT_" in read("docs/api.md").partition("## Limits")[2]


def test_the_operating_page_names_real_settings_and_fields():
    page = read("docs/operating.md")
    assert set(re.findall(r"CASEWORK_\w+", page)) <= FIELDS.keys()
    schema = build_schema(read("schema/schema.graphql"))
    assert [validate(schema, parse(each)) for each in examples("operating.md", "graphql")] == [[], []]


@pytest.mark.parametrize("name", ["server", "worker", "migrate"])
def test_compose_gives_real_commands_the_settings_of_the_scaled_mode(name):
    service = yaml.safe_load(read("compose.yaml"))["services"][name]
    assert_parses(*service["command"])
    environment = {key: re.sub(r"\$\{.*\}", "x" * 32, value) for key, value in service["environment"].items()}
    assert {key for key in environment if key.startswith(PREFIX)} <= FIELDS.keys()
    assert from_environment(Settings, environ=environment).has_workers


def test_the_image_runs_a_real_command_and_is_built_from_files_that_exist():
    assert_parses(*json.loads(re.search(r"^CMD (.*)", read("Dockerfile"), re.MULTILINE)[1]))
    admitted = re.findall(r"^!(.*)", read(".dockerignore"), re.MULTILINE)
    assert [name for name in admitted if not (ROOT / name).exists()] == []
