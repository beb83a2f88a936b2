import pytest

from harness import OPEN_STATES, GraphQLFailure, bring_to, unique


def bulk(client, mutation, input_type, inputs):
    fields = "task { assignedToId priority status } error { code }"
    document = f"mutation($inputs: [{input_type}!]!) {{ {mutation}(inputs: $inputs) {{ {fields} }} }}"
    payloads = client.query(document, inputs=inputs)[mutation]
    return [each["error"]["code"] if each["error"] else tuple(each["task"].values()) for each in payloads]


def hand_over(client, holder, *recipients):
    selection = "movedIds refused { taskId error { code field } }"
    return client.mutate("handOverWork", selection, fromUserId=holder, toUserIds=recipients, reason="Leaving")


def test_each_input_gets_its_own_result(site):
    sam = site.supervisor()
    one, done = site.system().create()["id"], bring_to(site, "COMPLETED")["id"]
    inputs = [{"id": task, "assignedToId": "ben"} for task in ("none", one, done)]
    expected = ["NOT_FOUND", ("ben", 3, "PENDING"), "INVALID_STATE"]
    assert bulk(sam, "assignTasks", "AssignTaskInput", inputs) == expected
    inputs = [{"id": one, "priority": 9}, {"id": one, "priority": 2}]
    expected = ["INVALID_INPUT", ("ben", 2, "PENDING")]
    assert bulk(sam, "setTaskPriorities", "SetTaskPriorityInput", inputs) == expected
    inputs = [{"id": one, "reason": "Duplicate"}] * 2
    assert bulk(site.worker(), "cancelTasks", "CancelTaskInput", inputs) == ["FORBIDDEN"] * 2
    assert bulk(sam, "cancelTasks", "CancelTaskInput", inputs) == [("ben", 2, "CANCELLED"), "INVALID_STATE"]


def test_a_thousand_inputs_is_the_limit(site):
    task = site.system().create()
    inputs = [{"id": task["id"], "assignedToId": f"w{n}"} for n in range(1001)]
    with pytest.raises(GraphQLFailure, match="1,000"):
        bulk(site.supervisor(), "assignTasks", "AssignTaskInput", inputs)
    results = bulk(site.supervisor(), "assignTasks", "AssignTaskInput", inputs[:1000])
    assert [result[0] for result in results] == [f"w{n}" for n in range(1000)]
    assert site.admin().task(task)["version"] == 1001


def test_work_returns_to_its_queue_unless_it_needs_a_named_recipient(site):
    sam, leaver = site.supervisor(), site.worker(unique())
    tasks = {state: bring_to(site, state, holder=leaver) for state in [*OPEN_STATES, "COMPLETED"]}
    sam.do("assign", tasks["PENDING"], assignedToId=leaver.id)
    needy = {tasks[state]["id"] for state in ("AWAITING_CLIENT", "AWAITING_VERIFICATION", "PENDING_REVIEW")}

    result = hand_over(sam, leaver.id)
    assert {left["taskId"]: left["error"]["field"] for left in result["refused"]} == dict.fromkeys(
        needy, "toUserIds"
    )
    moved = [tuple(sam.task(task, "status assignedToId").values()) for task in result["movedIds"]]
    assert sorted(moved) == [("ESCALATED", None), ("PENDING", None), ("PENDING", None)]

    assert set(hand_over(sam, leaver.id, "ben", "cy")["movedIds"]) == needy
    assert sorted(sam.task(task)["assignedToId"] for task in needy) == ["ben", "ben", "cy"]
    assert leaver.inbox() == []
    assert sam.task(tasks["COMPLETED"])["assignedToId"] == leaver.id
    assert sam.events(tasks["PENDING_REVIEW"])[-1]["data"]["reason"] == "Leaving"


def test_a_recipient_who_may_not_take_a_task_is_passed_over_for_the_next(site):
    sam, reviewer, leaver, subject = site.supervisor(), site.supervisor(unique()), unique(), unique()
    reviewer.do("claim", sam.create(taskType="application_review", subjectId=subject))
    task = sam.do(
        "assign", sam.create(taskType="determination_approval", subjectId=subject), assignedToId=leaver
    )
    (left,) = hand_over(sam, leaver, reviewer.id)["refused"]
    assert left["error"] == {"code": "INVALID_INPUT", "field": "toUserIds"}
    assert hand_over(sam, leaver, "tom", " ")["error"]["field"] == "toUserIds"
    assert hand_over(sam, leaver, reviewer.id, "tom")["refused"] == []
    assert sam.task(task)["assignedToId"] == "tom"


def test_only_a_supervisor_hands_over_and_not_to_the_same_person(site):
    leaver = site.worker(unique())
    task = bring_to(site, "IN_PROGRESS", holder=leaver)
    assert hand_over(leaver, leaver.id, "ben")["error"]["code"] == "FORBIDDEN"
    assert hand_over(site.supervisor(), leaver.id, leaver.id)["error"]["field"] == "toUserIds"
    assert leaver.task(task) == task


def test_a_comment_joins_the_history_of_a_task_that_the_author_can_see(shared_office):
    ana, system = shared_office.worker(), shared_office.system()
    task, hidden = system.create(), system.create(queueId="closed")

    def comment(task, text):
        error = ana.mutate("commentOnTask", "task { id }", id=task["id"], text=text)["error"]
        return error and error["code"]

    assert [comment(task, "Rang twice"), comment(task, " "), comment(hidden, "Hello")] == [
        None,
        "INVALID_INPUT",
        "NOT_FOUND",
    ]
    _, event = ana.events(task)
    assert (event["actorId"], event["data"]) == ("ana", {"text": "Rang twice"})


def test_work_cannot_be_given_to_an_id_that_no_person_can_have(site):
    sam = site.supervisor()
    task = sam.create()
    for user_id in ("system", "key:portal"):
        assert sam.refusal("assign", task, assignedToId=user_id) == "INVALID_INPUT"
