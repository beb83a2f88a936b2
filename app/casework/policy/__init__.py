"""An agency's policy: its calendar, timers, queues, routing and SLA types."""

from casework.policy.conditions import Facts, holds
from casework.policy.model import Policy, Queue, RoutingRule, SlaType, Timer, Timers
from casework.policy.parsing import BUILT_IN, built_in_policy, parse_policy

__all__ = [
    "BUILT_IN",
    "Facts",
    "Policy",
    "Queue",
    "RoutingRule",
    "SlaType",
    "Timer",
    "Timers",
    "built_in_policy",
    "holds",
    "parse_policy",
]
