"""Follows docs/quickstart.md, and checks the manual's links."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import Client
from harness.manual import ROOT, examples


@pytest.mark.only("sqlite")
def test_the_quickstart_gives_what_it_says(deploy):
    site = deploy(env={"CASEWORK_SECRET": None})
    script = "".join(examples("quickstart.md", "sh")).replace("http://127.0.0.1:8000", site.url)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    shell = subprocess.run(
        ["sh", "-ec", script + 'echo "" "$INTAKE" "$ANA" "$ADA"'],
        env=site.env | {"PATH": path, "no_proxy": "*"},
        capture_output=True,
        text=True,
        check=True,
    )
    me, *tokens = shell.stdout.split()
    assert me == '{"data":{"me":{"id":"ana"}}}'
    callers = {
        name: Client(site.http, site.url, token)
        for name, token in zip(["intake", "ana", "ada"], tokens, strict=True)
    }

    results, task_id = {}, None
    with ExitStack() as stack:
        for example in examples("quickstart.md", "graphql"):
            caller, document = callers[example.split()[1]], example.replace("TASK", str(task_id))
            if "subscription" in document:
                queue = stack.enter_context(caller.subscribe(document))
                assert queue.next()["totalCount"] == 0
                continue
            results |= (reply := caller.query(document))
            if "publishEvent" in reply:
                assert queue.next() == {"totalCount": 1, "changed": [{"name": "Review application A-1001"}]}
            if "claimNextTask" in reply:
                task_id = reply["claimNextTask"]["task"]["id"]

    (task,) = results["inbox"]["nodes"]
    stated = re.findall(r"`(\d{4}-\S+Z)`", (ROOT / "docs/quickstart.md").read_text("utf-8"))
    assert [task["statutoryDeadline"], task["slaDeadline"]] == stated
    assert results["completeTask"] == {"task": {"status": "COMPLETED"}, "error": None}
    assert caller.query(document)["completeTask"]["error"]["code"] == "INVALID_STATE"


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
            anchors = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, name, anchor))
    assert broken == []
