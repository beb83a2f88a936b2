import pytest

from harness import START

TWO_QUEUES = """
[[queues]]
name = "open"
[[queues]]
name = "closed"
groups = ["fraud"]
[[routing]]
queue = "open"
"""


@pytest.fixture
def office(deploy):
    """A deployment for one test, with a queue that only the group `fraud` sees."""
    return deploy(policy=TWO_QUEUES, clock=START)


@pytest.fixture(scope="module")
def shared_office(deploy_module):
    return deploy_module(policy=TWO_QUEUES, clock=START)
