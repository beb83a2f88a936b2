"""Each page, on the demo's data."""

import pytest
from playwright.sync_api import expect

from console.browsing import LAPTOP, ROOT, TABLET, button

AXE = ROOT / "frontend-queries" / "node_modules" / "axe-core" / "axe.min.js"
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
PAGES = {
    "/": "Inbox",
    "/approvals": "Approvals",
    "/queues/snap-intake?view=open": "SNAP intake",
    "/search?q=no-such-word": "Search",
    "/escalated": "Escalated",
    "/review": "In review",
    "/team": "Team",
    "/team/ana": "Ana Example",
    "/reports": "Reports",
}


def check(page, title):
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    expect(page.locator(".loading, .problem")).to_have_count(0)
    page.evaluate(AXE.read_text())
    found = page.evaluate("tags => axe.run({ runOnly: tags, resultTypes: ['violations'] })", WCAG_AA)
    assert [(rule["id"], node["html"]) for rule in found["violations"] for node in rule["nodes"]] == []
    too_wide = (
        "[...document.querySelectorAll('html, main, .scroller')].some(e => e.scrollWidth > e.clientWidth)"
    )
    assert not page.evaluate(too_wide), f"{page.url} scrolls sideways"


@pytest.mark.parametrize("viewport", [LAPTOP, TABLET], ids=["laptop", "tablet"])
def test_every_page_loads_from_its_link_and_meets_wcag_aa(demo, visit, viewport):
    page = visit(demo.url, viewport=viewport)
    check(page, "Who would you like to be?")
    page.get_by_role("button", name="Sam Standin").click()
    expect(page.get_by_role("navigation")).to_be_visible()
    sam = demo.client("sam")
    tasks = [sam.inbox()[0], sam.tasks(status=["AWAITING_CLIENT"])[0]]
    for path, title in (PAGES | {f"/tasks/{task['id']}": task["name"] for task in tasks}).items():
        page.goto(demo.url + path)
        check(page, title)
    button(page, "Assign").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    check(page, title)


def test_the_first_load_is_small_and_all_from_this_server(demo, visit):
    page = visit(demo.url, demo.client("ana").token)
    expect(page.get_by_role("table")).to_be_visible()
    loaded = page.evaluate(
        """async () => {
            await document.fonts.ready;
            return ["navigation", "resource"].flatMap(kind => performance.getEntriesByType(kind))
                .map(entry => [entry.name, entry.encodedBodySize]);
        }"""
    )
    assert all(url.startswith(demo.url) and "graphiql" not in url for url, _ in loaded)
    print("First load:", total := sum(size for _, size in loaded), "bytes")
    assert 50_000 < total < 250_000


def test_graphiql_opens_on_examples_that_run(demo, visit):
    page = visit(f"{demo.url}/graphql")
    result = page.get_by_label("Result Window")

    def run(tab):
        page.get_by_role("button", name=tab).click()
        expect(page.get_by_label("Query Editor")).to_contain_text(tab)
        # GraphiQL reads the operation's name on a 100 ms timer, which runs before this later one.
        page.evaluate("new Promise(done => setTimeout(done, 200))")
        page.get_by_role("button", name="Execute query").click()

    run("MostUrgent")
    expect(result).to_contain_text("SNAP application")
    run("TakeNextTask")
    expect(result).to_contain_text('"error": null')
    run("WatchInbox")
    ana = demo.client("ana")
    count = len(ana.inbox())
    expect(result).to_contain_text(f'"totalCount": {count}')
    ana.mutate("claimNextTask", "")
    expect(result).to_contain_text(f'"totalCount": {count + 1}')
    page.get_by_role("button", name="Show Documentation Explorer").click()
    expect(page.get_by_text("Root Types")).to_be_visible()


def test_moving_the_demos_clock_sends_an_approval_to_the_director(demo, visit):
    page = visit(f"{demo.url}/approvals", demo.client("sam").token)
    mine, request = page.get_by_role("region", name="For you to decide"), "Replace benefits"
    expect(mine).to_contain_text(request)
    button(page, "+1 day").click()
    expect(mine).not_to_contain_text(request)
    page.get_by_label("Switch person").select_option(label="Mia Mockup, Director")
    expect(mine).to_contain_text(request)
