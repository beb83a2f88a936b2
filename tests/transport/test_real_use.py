"""The default limits let real use through, and each can be set."""

import pytest
from graphql import build_client_schema, get_introspection_query

from execution.generating import every_field
from harness import GraphQLFailure

pytestmark = pytest.mark.only("sqlite")


def test_introspection_passes_with_every_option(site):
    query = get_introspection_query(True, True, True, True, True, one_of=True)
    assert "claimTask" in build_client_schema(site.worker().query(query)).mutation_type.fields


def test_a_page_with_every_field_and_a_full_bulk_mutation_pass(site):
    intake, sam = site.system(), site.supervisor()
    ids = [intake.create("id", programType="snap")["id"] for _ in range(100)]
    page = sam.query(f"{{ tasks(first: 100) {{ totalCount nodes {{ {every_field('Task', 1)} }} }} }}")
    assert len(page["tasks"]["nodes"]) == 100

    bulk = "mutation($inputs: [SetTaskPriorityInput!]!) { setTaskPriorities(inputs: $inputs) { %s } }"
    query = bulk % f"error {{ code }} task {{ {every_field('Task', 0)} }}"
    inputs = [{"id": id, "priority": 2, "reason": "A made-up reason. " * 20} for id in ids] * 10
    assert len(sam.query(query, inputs=inputs)["setTaskPriorities"]) == 1_000
    with pytest.raises(GraphQLFailure, match="limit is 1,000"):
        sam.query(query, inputs=[*inputs, inputs[0]])


def test_nested_lists_and_large_requests_are_refused(site):
    ana = site.worker()
    with pytest.raises(GraphQLFailure, match="costs more"):
        ana.query("{ tasks { nodes { history { task { history { id } } } } } }")
    with pytest.raises(GraphQLFailure, match="bytes of JSON"):
        site.system().publish("made.up", "subject", {"text": "x" * 300_000})
    assert ana.post("{ me { id } }", padding="x" * 3_000_000).status_code == 413


def test_a_limit_is_a_setting(deploy):
    ana = deploy(env={"CASEWORK_LIMIT_MAX_DEPTH": "2"}).worker()
    assert ana.query("{ me { id } }") == {"me": {"id": "ana"}}
    with pytest.raises(GraphQLFailure, match="at most 2 deep"):
        ana.query("{ tasks { nodes { id } } }")
