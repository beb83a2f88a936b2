"""Runs docs/approvals.md from top to bottom, and compares each result with the one it shows."""

import json
import re
import shlex
from pathlib import Path

from casework.policy.actors import check_actor_expression
from harness import Client

GUIDE = (Path(__file__).parents[2] / "docs" / "approvals.md").read_text(encoding="utf-8")
EXAMPLE = re.compile(r"```graphql\n# As (\w+)\n(.*?)```\s*```json\n(.*?)```", re.DOTALL)


def filled_in(shown, actual, variables):
    """What the guide shows, with each "$name" as the value that first stood in its place."""
    if isinstance(shown, dict) and isinstance(actual, dict):
        return {key: filled_in(value, actual.get(key), variables) for key, value in shown.items()}
    if isinstance(shown, list) and isinstance(actual, list):
        return [filled_in(*pair, variables) for pair in zip(shown, actual, strict=True)]
    if isinstance(shown, str) and shown.startswith("$"):
        return variables.setdefault(shown[1:], actual)
    return shown


def test_every_example_gives_the_result_shown(deploy):
    site, callers, variables = deploy(), {}, {}
    for line in re.findall(r"^casework (token .*)", GUIDE, re.MULTILINE):
        arguments = shlex.split(line)
        callers[arguments[1]] = Client(site.http, site.url, site.run(*arguments, check=True).stdout.strip())

    examples = EXAMPLE.findall(GUIDE)
    assert len(examples) == GUIDE.count("```graphql") > 0
    for caller, document, shown in examples:
        given = {name: value for name, value in variables.items() if f"${name}" in document}
        if document.startswith("subscription"):
            with callers[caller].subscribe(document, **given) as updates:
                actual = {"approvalUpdated": updates.next()}
        else:
            actual = callers[caller].query(document, **given)
        assert actual == filled_in(json.loads(shown), actual, variables), document


def test_the_expressions_compile():
    for source in re.search(r"```cel\n(.*?)```", GUIDE, re.DOTALL)[1].splitlines():
        check_actor_expression(source, "approvers", escalating=False)
