import pytest
from playwright.sync_api import expect

from console.browsing import button, row
from console.provider import AUDIENCE, CLIENT_ID, Provider
from harness import unique

pytestmark = pytest.mark.only("sqlite")
AGENCY = "Sign in with your agency account"


@pytest.fixture(scope="module")
def provider():
    with Provider() as running:
        yield running


@pytest.fixture(scope="module")
def site(deploy_module, provider):
    settings = {"ISSUER": provider.url, "AUDIENCE": AUDIENCE, "CLIENT_ID": CLIENT_ID}
    return deploy_module(env={f"CASEWORK_OIDC_{name}": value for name, value in settings.items()})


def paste(page, token):
    page.get_by_text("Use a token").click()
    page.get_by_label("Token").fill(token)
    button(page, "Sign in").click()


def test_pkce_sign_in_returns_to_the_link_and_sign_out_reaches_the_provider(site, provider, visit):
    task = site.system().create(name=unique("task"))
    link = f"{site.url}/tasks/{task['id']}"
    page = visit(link)

    button(page, AGENCY).click()

    expect(page.get_by_role("heading", level=1)).to_have_text(task["name"])
    expect(page.get_by_role("navigation")).to_contain_text("Olga Made-Up")
    assert page.url == link
    button(page, "Sign out").click()
    expect(button(page, AGENCY)).to_be_visible()
    assert any(request.path.startswith("/logout?") for request in provider.requests)


def test_a_session_outlasts_its_first_token(site, provider, visit, monkeypatch):
    monkeypatch.setattr(provider, "lifetime", 4)
    page = visit(f"{site.url}/queues/general-intake")
    button(page, AGENCY).click()
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    provider.lifetime = 600

    with page.expect_response(f"{provider.url}/token"):
        pass

    expect(row(page, site.system().create(name=unique("task"))["name"])).to_be_visible()
    assert provider.grants[-1] == "refresh_token"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"state": "forged"}, '"state"'),
        ({"error": "access_denied", "error_description": "Not you"}, "Not you"),
    ],
)
def test_a_failed_sign_in_says_why(site, provider, visit, monkeypatch, reply, cause):
    monkeypatch.setattr(provider, "reply", reply)
    page = visit(site.url)
    button(page, AGENCY).click()
    expect(page.get_by_role("alert")).to_contain_text(cause)


def test_a_pasted_token_is_checked(site, visit):
    page = visit(site.url)
    paste(page, "nonsense")
    expect(page.get_by_role("alert")).to_contain_text("token is not valid")
    paste(page, f" Bearer {site.worker().token} ")
    expect(page.get_by_role("heading", level=1)).to_have_text("Inbox")
    expect(page.get_by_text("Move the clock")).to_have_count(0)


def test_someone_deactivated_is_signed_out_and_told(site, visit):
    leaver = site.worker(unique("worker"))
    page = visit(site.url, leaver.token)
    expect(page.get_by_text("Your inbox is clear")).to_be_visible()
    site.admin().mutate("setUser", "", id=leaver.id, active=False)
    expect(page.get_by_text("This user has been deactivated.")).to_be_visible()
