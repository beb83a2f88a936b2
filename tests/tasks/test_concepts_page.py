"""The manual's diagram and table say what the product's table of actions says."""

import re
from pathlib import Path

from casework.intake.effects import EFFECTS
from casework.tasks.actions import RULES
from harness import MUTATIONS

PAGE = (Path(__file__).parents[2] / "docs" / "concepts.md").read_text(encoding="utf-8")


def test_the_diagram_has_every_transition_and_no_other():
    drawn = {
        (source, action, target)
        for source, target, actions in re.findall(r"^ +(\w+) --> (\w+): (.+)$", PAGE, re.MULTILINE)
        for action in actions.split(", ")
    }
    assert drawn == {
        (source, action, rule.target)
        for action, rule in RULES.items()
        for states in rule.sources.values()
        for source in states
        if rule.target
    }


def test_the_table_has_each_actions_mutation_callers_and_event():
    rows = re.findall(r"^\| ([a-z-]+) \| `(\w+)` \| (.+?) \|.*\| `(.+)` \|$", PAGE, re.MULTILINE)
    assert rows == [
        (action, MUTATIONS[action][0], ", ".join(who.name.lower() for who in rule.sources), rule.event)
        for action, rule in RULES.items()
    ]


def test_every_inbound_event_is_listed():
    assert re.findall(r"^\| `(\w+\.\w+\.\w+)` \|", PAGE, re.MULTILINE) == list(EFFECTS)
