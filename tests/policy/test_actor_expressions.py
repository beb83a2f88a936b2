import pytest

from casework.errors import Refusal
from casework.policy.actors import check_actor_expression, resolve_actor_expression

PEOPLE = [{"id": f"u{n}", "county": "Kings" if n < 2 else "Erie", "active": True} for n in range(300)]
VARIABLES = {
    "context": {"owner": "ann", "county": "Kings", "people": PEOPLE, "amount": 2**70},
    "requester": {"id": "req", "supervisorId": "sue"},
    "approver": {"id": "max", "supervisorId": None},
}


@pytest.mark.parametrize(
    ("source", "users"),
    [
        ("requester.supervisorId", ["sue"]),
        ('context.amount > 5000 ? "cfo" : context.owner', ["cfo"]),
        ('[context.owner, "user-" + requester.id, "ann"]', ["ann", "user-req"]),
        ("context.people.filter(p, p.active && p.county == context.county).map(p, p.id)", ["u0", "u1"]),
        ('"a.map(x, a.map(y, +++++++++" // matches(', ["a.map(x, a.map(y, +++++++++"]),
        ("context.missing", []),
        ("context.amount", []),
        ("context.people", []),
        ('""', []),
    ],
)
def test_resolving(source, users):
    check_actor_expression(source, "field", escalating=False)
    assert resolve_actor_expression(source, VARIABLES) == users


def test_only_an_escalation_sees_the_approver():
    check_actor_expression("approver.supervisorId", "field", escalating=True)
    assert resolve_actor_expression("approver.id", VARIABLES) == ["max"]
    assert resolve_actor_expression("approver.supervisorId", VARIABLES) == []
    with pytest.raises(Refusal, match="unknown variable or function 'approver"):
        check_actor_expression("approver.supervisorId", "field", escalating=False)
    with pytest.raises(Refusal, match="one user id"):
        check_actor_expression('["a", "b"]', "field", escalating=True)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "Syntax error"),
        ("context.", "Syntax error"),
        ("'\ud800'", "cannot be used"),
        ("1 + 1", "must give a user id"),
        ("(" * 400 + "'a'" + ")" * 400, "cannot be used"),
        ("'" + "a" * 1000 + "'", "at most 1000 characters"),
        ("context.l.map(a, context.l.map(b, a))", "inside another"),
        ("context.l.map(a, ')' + '\\'' + context.l. // )\n map (b, a)[0])", "inside another"),
        ("['ab']" + ".map(s, s + s)" * 3, "at most 2 loops"),
        (" + ".join(["context.s"] * 10), "at most 8 times"),
        ("r'a'", "raw strings"),
        ("context.s.matches(context.s) ? 'a' : 'b'", "matches"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_refusals_name_the_field(source, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        check_actor_expression(source, "steps.0.approvers.0", escalating=False)
    assert refusal.value.field == "steps.0.approvers.0"


@pytest.mark.parametrize(
    "source",
    [
        "context.l.map(x, context.s + context.s)",
        "context.l.map(x, context['s'])",
        "context.l.map(x, x)",
        "context.l.filter(x, !(x + 'b' in context.l))",
        f"[[context.s].map(x, [{'x,' * 9}x]).map(y, [{'y,' * 9}y])[0][0][0]]",
    ],
    ids=range(5),
)
def test_work_that_multiplies_is_cut_off_by_the_size_of_the_values(source):
    small = {"context": {"l": ["a"], "s": "s"}, "requester": {}}
    large = {"context": {"l": ["a"] * 5000, "s": "s" * 30_000}, "requester": {}}
    assert resolve_actor_expression(source, small) != []
    assert resolve_actor_expression(source, large) == []
