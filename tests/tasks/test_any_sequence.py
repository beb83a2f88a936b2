"""Whatever people, other systems and the clock do, in whatever order, the guarantees hold."""

from collections import Counter
from datetime import timedelta

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from harness import MUTATIONS, OPEN_STATES, TASK_FIELDS, moment, unique

INBOUND = [
    "intake.application.submitted",
    "eligibility.application.expedited",
    "intake.determination.approval_needed",
    "intake.determination.rejected",
    "intake.application.closed",
    "intake.application.withdrawn",
]
ACTIONS = [action for action in MUTATIONS if action != "update"]
STORED = TASK_FIELDS.replace("availableActions", "")
picks = st.integers(0, 1000)


class Office(RuleBasedStateMachine):
    """One application and the tasks about it."""

    def __init__(self, site):
        super().__init__()
        self.site = site
        self.system = site.system()
        self.people = [site.worker("ana"), site.worker("ben"), site.supervisor("sam"), site.supervisor("sue")]
        self.subject = unique()
        self.tasks = {}
        self.cursor = None
        self.offered = []  # (caller, action, task id) for all that `availableActions` lists

    def input_for(self, action, pick):
        return {
            "assign": {"assignedToId": self.people[pick % 4].id},
            "set-priority": {"priority": [1, 2, 4, None][pick % 4]},
            "complete": {"createFollowUp": pick % 3 == 0},
        }.get(action, {})

    @initialize(days=st.sampled_from([None, 1, 5]))
    def start(self, days):
        deadline = days and self.site.now + timedelta(days=days)
        task = self.system.create(subjectType="application", subjectId=self.subject, slaDeadline=deadline)
        self.cursor = self.system.events(task)[-1]["cursor"]
        self.tasks = {task["id"]: self.system.task(task, STORED)}

    @rule(steps=st.lists(picks, min_size=1, max_size=3))
    def act_as_offered(self, steps):
        for pick in steps:
            moves = [offer for offer in self.offered if offer[1] not in ("assign", "set-priority")]
            choices = moves if pick % 5 else self.offered
            if choices:
                caller, action, task = choices[pick % len(choices)]
                caller.do(action, task, "id", **self.input_for(action, pick))
                self.guarantees_hold()

    @rule(action=st.sampled_from(ACTIONS), who=st.integers(0, 4), pick=picks)
    def act_at_random(self, action, who, pick):
        caller, task = [*self.people, self.system][who], list(self.tasks)[pick % len(self.tasks)]
        refused = caller.refusal(action, task, **self.input_for(action, pick))
        if (caller, action, task) not in self.offered:
            assert refused
            assert self.system.task(task, STORED) == self.tasks[task]
        elif action != "assign":  # Who may be given a task is a further question.
            assert not refused

    @rule(pick=picks, days=st.sampled_from([None, -1, 1, 5]), expedited=st.booleans())
    def update(self, pick, days, expedited):
        task = list(self.tasks)[pick % len(self.tasks)]
        deadline = days and self.site.now + timedelta(days=days)
        self.system.act("update", task, slaDeadline=deadline, isExpedited=expedited)

    @rule(
        types=st.lists(st.sampled_from(INBOUND), min_size=1, max_size=3), age=st.sampled_from([0, 0, 1, 500])
    )
    def publish(self, types, age):
        for type in types:
            time = self.site.advance(minutes=1) - timedelta(hours=age)
            assert self.system.publish(type, self.subject, {"programs": ["snap"]}, time=time)["error"] is None
            self.guarantees_hold()

    @rule(days=st.sampled_from([1, 3, 8, 31]))
    def wait(self, days):
        self.site.advance(days=days)

    @invariant()
    def guarantees_hold(self):
        before = self.tasks
        self.tasks = {task["id"]: task for task in self.system.tasks(STORED, subjectId=self.subject)}
        events = self.system.events(fields="cursor subject", after=self.cursor)
        self.cursor = events[-1]["cursor"] if events else self.cursor
        announced = Counter(event["subject"] for event in events)
        self.offered = [
            (caller, action.lower().replace("_", "-"), task["id"])
            for caller in [*self.people, self.system]
            for task in caller.tasks("id availableActions", subjectId=self.subject)
            for action in task["availableActions"]
        ]

        assert before.keys() <= self.tasks.keys()
        for id, task in self.tasks.items():
            assert task == before.get(id) or announced[id], "a change without an event"
            if before.get(id, {}).get("status") == "COMPLETED":
                assert task == before[id]
            if task["status"] in OPEN_STATES:
                self.check_not_stranded(task)
                assert all(moment(timer["dueAt"]) > self.site.now for timer in task["timers"])
            else:
                assert task["timers"] == []

    def check_not_stranded(self, task):
        moves = {action for who, action, id in self.offered if id == task["id"] and who is not self.system}
        assert moves - {"assign", "set-priority"}
        if task["status"] == "PENDING":
            assert "claim" in moves
        if task["status"] in ("IN_PROGRESS", "AWAITING_CLIENT", "AWAITING_VERIFICATION"):
            assert task["assignedToId"]


def test_no_task_is_stranded_timed_when_finished_or_changed_in_silence(site):
    run_state_machine_as_test(
        lambda: Office(site),
        # The clock cannot go back, so a failure is shown as found rather than shrunk.
        settings=settings(
            max_examples=15,
            stateful_step_count=15,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
