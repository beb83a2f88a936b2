from console.browsing import Demo
from harness.scenes import PATHS


def test_it_has_made_up_cases_in_every_state(demo):
    tasks = demo.client("sam").tasks("status description")
    assert {task["status"] for task in tasks} == set(PATHS)
    assert all("made up" in task["description"] for task in tasks)


def test_it_answers_only_to_loopback_names(demo):
    for path in ("/", "/console.json", "/graphql"):
        assert demo.http.get(demo.url + path, headers={"Host": "attacker.example"}).status_code == 400
    assert demo.http.get(f"{demo.url}/console.json", headers={"Host": "localhost:8000"}).json()["demo"]


def test_it_ignores_settings_and_leaves_nothing_behind(tmp_path):
    settings = {
        "CASEWORK_DATA_DIR": str(tmp_path / "real-data"),
        "CASEWORK_DATABASE_URL": "not a URL",
        "CASEWORK_LIMIT_MAX_PAGE": "1",
        "CASEWORK_OIDC_ISSUER": "not a URL",
    }
    with Demo(tmp_path, **settings) as demo:
        assert demo.client("ana").inbox()
    assert demo.popen.returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["demo.log"]


def test_an_ordinary_sandbox_hands_out_no_tokens(site):
    assert site.http.get(f"{site.url}/console.json").json() == {
        "timezone": "America/New_York",
        "oidc": None,
        "demo": None,
    }
