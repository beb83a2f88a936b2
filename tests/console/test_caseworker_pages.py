import pytest
from playwright.sync_api import expect

from console.browsing import add_queue, answer, button, row
from harness import bring_to, unique

pytestmark = pytest.mark.only("sqlite")
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


def open_task(site, visit, client, task):
    return visit(f"{site.url}/tasks/{task['id']}", client.token)


def test_markup_shows_as_text(site, visit):
    ana = site.worker(unique("worker"), name=MARKUP)
    ana.do("claim", ana.create(name=MARKUP, description=MARKUP))
    page = visit(site.url, ana.token)
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_role("textbox", name="Comment").fill(MARKUP)
    button(page, "Comment").click()

    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator(".comment")).to_have_text(MARKUP)
    expect(page.locator("b, img[src=x]")).to_have_count(0)


def test_a_deadline_is_explained_in_the_policys_zone(site, visit):
    filed = {"taskType": "application_review", "programType": "snap", "filedAt": "2026-09-02T14:00:00Z"}
    task = bring_to(site, "AWAITING_CLIENT", **filed)
    site.advance(days=10)
    page = open_task(site, visit, site.worker(), task)
    statutory, working = page.locator(".due-box").nth(0), page.locator(".due-box").nth(1)
    expect(working).to_contain_text("Paused")

    button(page, "Resume").click()

    expect(working).to_contain_text("Mon, Oct 12, 2026")
    expect(statutory).to_have_text("Statutory dateFri, Oct 2, 202611:59 PM EDT20 days left")
    expect(page.get_by_text("Waited from Wed, Sep 2 to Sat, Sep 12")).to_be_visible()


def test_every_button_does_what_it_says(site, visit):
    """One task through each action, with the buttons matching `availableActions` all the way."""
    sam, task = site.supervisor(), site.system().create()
    page = open_task(site, visit, sam, task)
    reason = {"Reason": "A made-up reason"}
    for label, fields, status in [
        ("Cancel task", reason, "Cancelled"),
        ("Reopen", reason, "Pending"),
        ("Escalate", reason, "Escalated"),
        ("De-escalate", {}, "Pending"),
        ("Claim", None, "In progress"),
        ("Release", reason, "Pending"),
        ("Claim", None, "In progress"),
        ("Wait for client", {}, "Awaiting client"),
        ("Resume", None, "In progress"),
        ("Wait for verification", {}, "Awaiting verification"),
        ("Resume", None, "In progress"),
        ("Submit for review", {}, "In review"),
        ("Return to worker", reason, "In progress"),
        ("Set priority", {"Priority": "2"}, "In progress"),
        ("Complete", {"Outcome": "denied"}, "Completed"),
    ]:
        button(page, label).click()
        if fields is not None:
            answer(page, label, **fields)
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.locator(".summary .status")).to_have_text(status)
        expect(page.locator(".actions button")).to_have_count(len(sam.task(task)["availableActions"]))
    assert sam.task(task, "outcome priority") == {"outcome": "denied", "priority": 2}


def test_a_refusal_is_explained_and_keeps_what_was_typed(site, visit):
    task = bring_to(site, "IN_PROGRESS")
    page = open_task(site, visit, site.worker(), task)
    button(page, "Complete").click()
    site.supervisor().do("cancel", task)
    expect(page.locator(".summary .status")).to_have_text("Cancelled")

    answer(page, "Complete", Outcome="approved", Notes="An hour of notes")

    expect(page.get_by_role("dialog")).to_contain_text("Cannot complete a task that is cancelled.")
    expect(page.get_by_label("Notes")).to_have_value("An hour of notes")


def test_trying_again_after_a_lost_answer_claims_no_second_task(site, visit):
    ana = site.worker(unique("worker"))
    for _ in range(2):
        site.system().create()
    page = visit(site.url, ana.token)

    def lose_the_answer(route):
        if "ClaimNextTask" not in route.request.post_data:
            return route.continue_()
        route.fetch()
        return route.abort()

    page.route("**/graphql", lose_the_answer)
    button(page, "Next task").click()
    expect(page.get_by_text("Cannot reach the server.")).to_be_visible()
    page.unroute_all(behavior="ignoreErrors")
    button(page, "Next task").click()

    page.wait_for_url("**/tasks/*")
    assert [f"{site.url}/tasks/{task['id']}" for task in ana.inbox()] == [page.url]


def test_a_task_can_be_found_and_finished_with_the_keyboard_alone(site, visit):
    ana, word = site.worker(), unique("word")
    tasks = [ana.do("claim", ana.create(name=f"{word} {number}")) for number in range(2)]
    page = visit(site.url, ana.token)
    expect(row(page, word)).to_have_count(2)
    keys = page.keyboard

    keys.press("Control+k")
    keys.type(f"{word}\n")
    expect(page.get_by_text("2 tasks · Matching")).to_be_visible()
    for key in ("Tab", "Tab", "Tab", "ArrowDown"):
        keys.press(key)
    chosen = page.evaluate("document.activeElement.pathname").removeprefix("/tasks/")
    expect(page.locator("[aria-rowindex='3'] a")).to_be_focused()
    keys.press("Enter")
    expect(button(page, "Complete")).to_be_visible()
    keys.press("Tab")
    keys.press("Enter")
    expect(page.get_by_label("Outcome")).to_be_focused()
    keys.type("resolved\n")

    expect(page.locator(".summary .status")).to_have_text("Completed")
    assert {task["id"]: ana.task(task)["outcome"] for task in tasks}[chosen] == "resolved"


def test_a_new_task_opens_and_its_link_survives_a_reload(site, visit):
    page = visit(site.url, site.worker().token)
    button(page, "New task").click()
    answer(page, "Create", Name="Call back", Program="snap")
    page.wait_for_url("**/tasks/*")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("Call back")
    page.goto(f"{site.url}/tasks/no-such-task")
    expect(page.get_by_text("This task is not here")).to_be_visible()


def test_a_long_queue_scrolls_to_its_end_with_few_rows_in_the_page(deploy, visit):
    site = deploy()
    add_queue(site, 1_200)
    page = visit(f"{site.url}/queues/general-intake?order=OLDEST", site.worker().token)
    scroller = page.locator(".scroller")
    for rows in (100, 500, 1_000, 1_200):
        expect(page.locator("table")).to_have_attribute("aria-rowcount", "1201")
        page.wait_for_function("rows => document.querySelector('tbody').offsetHeight >= rows * 50", arg=rows)
        scroller.evaluate("element => element.scrollTop = element.scrollHeight")

    expect(page.locator("[aria-rowindex='1201']")).to_contain_text("Task 1199")
    assert page.get_by_role("row").count() < 40
    button(page, "Claim Task 1199").click()
    expect(row(page, "Task 1199")).to_have_count(0)
