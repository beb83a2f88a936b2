import pytest

from approvals.asking import people, request, set_user, step
from harness import GraphQLFailure, unique, wait_until

USER = "id name email roles groups supervisorId active"


def look_up(site, user_id):
    return site.admin().query(f"query($id: ID!) {{ user(id: $id) {{ {USER} }} }}", id=user_id)["user"]


def test_people_appear_when_they_first_sign_in(site):
    ann = site.worker(unique(), name="Ann Example", email="ann@example.org", groups=["kings"])
    assert look_up(site, ann.id) is None
    me = ann.query(f"{{ me {{ {USER} }} }}")["me"]
    assert me == look_up(site, ann.id)
    assert me == {
        "id": ann.id,
        "name": "Ann Example",
        "email": "ann@example.org",
        "roles": ["CASE_WORKER"],
        "groups": ["kings"],
        "supervisorId": None,
        "active": True,
    }


def test_me_and_a_tasks_assignee_read_what_an_admin_keeps(site):
    ann = site.worker(unique(), name="From the token")
    task = ann.do("claim", ann.create())
    set_user(site, ann, name="Ann Example", supervisorId="sam")
    set_user(site, ann, email="ann@example.org")
    kept = {"name": "Ann Example", "email": "ann@example.org", "supervisorId": "sam"}
    assert ann.query("{ me { name email supervisorId } }")["me"] == kept
    assert ann.task(task, "assignee { name email supervisorId }")["assignee"] == kept
    set_user(site, ann, supervisorId=None)
    assert look_up(site, ann.id)["supervisorId"] is None


def test_expressions_see_the_whole_record(site):
    asker, ann = people(site, 2)
    asker.inbox()
    set_user(site, asker, name="Asker", email="a@example.org", groups=["kings"], supervisorId=ann.id)
    known = "requester.name == 'Asker' && requester.email == 'a@example.org' && requester.active"
    placed = "'kings' in requester.groups && 'case_worker' in requester.roles"
    approval = request(asker, step({"expression": f"{known} && {placed} ? requester.supervisorId : 'wrong'"}))
    assert approval["tasks"][0]["assignedToId"] == ann.id


def test_only_an_admin_keeps_the_directory(site):
    for caller in (site.worker(), site.supervisor(), site.system()):
        assert caller.mutate("setUser", "", id="newcomer", roles=["ADMIN"])["error"]["code"] == "FORBIDDEN"
    assert look_up(site, "newcomer") is None


@pytest.mark.parametrize(
    ("input", "field"),
    [
        ({"email": "not an address"}, "email"),
        ({"email": "a@example.org\r\nBcc: b@example.org"}, "email"),
        ({"supervisorId": "newcomer"}, "supervisorId"),
        ({"name": "n" * 201}, "name"),
        ({"groups": [""]}, "groups"),
    ],
)
def test_a_bad_record_is_refused_by_field(site, input, field):
    error = site.admin().mutate("setUser", "", id="newcomer", **input)["error"]
    assert (error["code"], error["field"], look_up(site, "newcomer")) == ("INVALID_INPUT", field, None)


def test_deactivating_shuts_a_person_out_until_undone(site):
    (ann,) = people(site, 1)
    ann.inbox()
    set_user(site, ann, active=False)
    wait_until(lambda: "errors" in ann.post("{ me { id } }").json(), "the token to be refused")
    set_user(site, ann, active=True)
    wait_until(lambda: "errors" not in ann.post("{ me { id } }").json(), "the token to work again")


def test_nobody_signs_in_under_the_name_that_automatic_decisions_carry(site):
    with pytest.raises(GraphQLFailure):
        site.worker("system").inbox()
