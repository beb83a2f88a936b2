from datetime import UTC, datetime, timedelta

import pytest

from harness import START, GraphQLFailure, bring_to, moment


def refusal(client, to):
    with pytest.raises(GraphQLFailure) as failure:
        client.set_clock(to)
    return failure.value.codes


def test_it_is_real_until_set_and_then_only_moves_forward(deploy):
    site = deploy()
    before = datetime.now(UTC)
    assert before <= moment(site.system().create()["createdAt"]) <= datetime.now(UTC)
    assert refusal(site.admin(), before - timedelta(days=1)) == ["INVALID_INPUT"]

    # Far past every token's expiry, which goes by real time.
    later = site.advance(days=1000)
    assert [moment(site.system().create()["createdAt"]) for _ in range(2)] == [later, later]
    assert refusal(site.admin(), later - timedelta(seconds=1)) == ["INVALID_INPUT"]
    site.restart()
    assert moment(site.system().create()["createdAt"]) == later


def test_it_moves_freely_until_a_task_exists_and_only_for_an_admin(deploy):
    site = deploy(clock=START)
    past = site.set_clock(START - timedelta(days=5000))
    for caller in (site.worker(), site.supervisor(), site.system()):
        assert refusal(caller, START) == ["FORBIDDEN"]
    assert moment(site.system().create()["createdAt"]) == past
    with pytest.raises(GraphQLFailure) as failure:
        site.worker(ttl=timedelta(minutes=-10)).query("{ me { id } }")
    assert failure.value.codes == ["UNAUTHENTICATED"]


def test_outside_a_sandbox_it_cannot_be_set(deploy):
    site = deploy(sandbox=False)
    assert refusal(site.admin(), datetime.now(UTC) + timedelta(days=1)) == ["FORBIDDEN"]
    assert moment(site.system().create()["createdAt"]) <= datetime.now(UTC)


@pytest.mark.only("postgres")
def test_every_server_and_worker_follows_it(deploy):
    # Years ago, so that a worker on the real clock would fire everything at once.
    site = deploy(servers=2, workers=1, clock=START - timedelta(days=1000))
    start = site.now
    tasks = [bring_to(site, "AWAITING_CLIENT", holder=site.worker(server=1)) for _ in range(20)]
    site.advance(days=29)
    assert len(site.worker(server=1).inbox("id")) == 20
    assert moment(site.system(server=1).create()["createdAt"]) == site.now

    site.advance(days=10)
    for task in tasks:
        cancelled_at = moment(site.worker(server=1).task(task)["cancelledAt"])
        assert cancelled_at == moment(task["timers"][0]["dueAt"]) > start + timedelta(days=29)
        assert site.worker().history(task).count("workflow.client_timeout") == 1
