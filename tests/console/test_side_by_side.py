"""Two people, each in a browser of their own."""

import pytest
from playwright.sync_api import expect

from console.browsing import answer, button, row
from harness import unique, wait_until

pytestmark = pytest.mark.only("sqlite")
QUEUE = "/queues/general-intake"


@pytest.fixture
def pair(site, visit):
    ana, ben = site.worker("ana", name="Ana Example"), site.worker("ben", name="Ben Sample")
    return lambda path: (visit(site.url + path, ana.token), visit(site.url + path, ben.token))


def test_one_claims_and_the_others_list_changes(site, pair):
    name = site.system().create(name=unique("task"))["name"]
    ana, ben = pair(QUEUE)
    expect(row(ben, name)).to_be_visible()
    ben.evaluate("window.neverReloaded = true")

    button(ana, f"Claim {name}").click()

    expect(row(ben, name)).to_have_count(0)
    assert ben.evaluate("window.neverReloaded")
    ana.get_by_role("link", name="Inbox").click()
    expect(row(ana, name)).to_contain_text("In progress")


def test_the_loser_of_a_race_is_told_who_won(site, pair):
    name = site.system().create(name=unique("task"))["name"]
    ana, ben = pair(QUEUE)
    held = []
    ben.route("**/graphql", lambda r: held.append(r) if "ClaimTask" in r.request.post_data else r.continue_())
    button(ben, f"Claim {name}").click()
    button(ana, f"Claim {name}").click()
    expect(row(ben, name)).to_have_count(0)

    held[0].continue_()

    expect(ben.get_by_text("Already claimed by Ana Example.")).to_be_visible()


def test_an_approval_escalates_from_one_inbox_to_another(site, pair):
    ana, ben = pair("/")
    title = unique("request")
    step = {"id": "check", "approvers": [{"user": "ana"}], "timeout": "PT4H"}
    step |= {"timeoutBehavior": "ESCALATE", "escalationActor": {"user": "ben"}, "escalationDuration": "PT9H"}
    requester = site.worker("cho")
    approval = requester.mutate("requestApproval", "approval { id }", title=title, steps=[step])["approval"]
    expect(row(ana, title)).to_contain_text("4h left")  # by the server's clock, months from the browser's
    expect(ben.get_by_text("Your inbox is clear")).to_be_visible()

    site.advance(hours=4)

    expect(row(ana, title)).to_have_count(0)
    expect(row(ben, title)).to_be_visible()
    ben.get_by_role("link", name="Approvals").click()
    expect(ben.get_by_role("article")).to_contain_text("Escalated")
    button(ben, "Approve").click()
    answer(ben, "Approve", Comment="Looks right")
    expect(ben.get_by_text("Nothing for you to decide")).to_be_visible()
    decided = requester.query(
        "query($id: ID!) { approval(id: $id) { status decisions { comment } } }", **approval
    )
    assert decided["approval"] == {"status": "APPROVED", "decisions": [{"comment": "Looks right"}]}


def test_both_recover_when_the_server_restarts(site, pair):
    before = site.system().create(name=unique("task"))
    pages = pair(QUEUE)
    for page in pages:
        expect(row(page, before["name"])).to_be_visible()

    site.servers[0].kill()
    for page in pages:
        expect(page.get_by_text("You are offline")).to_be_visible()
    button(pages[0], f"Claim {before['name']}").click()
    expect(pages[0].get_by_text("Cannot reach the server.")).to_be_visible()
    site.servers[0].start()
    site.supervisor().do("cancel", before)
    after = site.system().create(name=unique("task"))

    for page in pages:
        expect(row(page, after["name"])).to_be_visible()
        expect(row(page, before["name"])).to_have_count(0)
        expect(page.get_by_text("You are offline")).to_have_count(0)
    site.restart()
    button(pages[0], f"Claim {after['name']}").click()
    expect(row(pages[1], after["name"])).to_have_count(0)


def test_a_server_that_goes_silent_counts_as_offline(site, visit):
    page = visit(site.url + QUEUE)
    page.clock.install()
    page.get_by_label("Token").fill(site.worker().token)
    button(page, "Sign in").click()
    expect(page.get_by_text("Live", exact=True)).to_be_visible()

    site.servers[0].freeze()
    try:
        banner = page.get_by_text("You are offline")
        wait_until(lambda: page.clock.run_for(10_000) or banner.is_visible(), "the banner")
    finally:
        site.servers[0].thaw()

    expect(row(page, site.system().create(name=unique("task"))["name"])).to_be_visible()
    expect(banner).to_have_count(0)
