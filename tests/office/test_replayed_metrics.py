import random
from datetime import timedelta

from benchmarks.replay import POLICY, WORK, Row, replay
from benchmarks.replay_metrics import compare, tickets_of
from harness import START


def made_up_log():
    chance, rows = random.Random(3), []
    for ticket in range(25):
        time = START + timedelta(hours=chance.randrange(1500))
        for activity in ["Insert ticket", *chance.choices(list(WORK), [2, 3, 2], k=chance.randrange(5))]:
            rows.append(Row(time, f"ticket-{ticket}", chance.choice(["ana", "ben", "cy"]), activity))
            time += timedelta(hours=chance.choice([1, 7, 50, 800]))
    return sorted(rows)


def test_metrics_equal_those_worked_out_from_the_log(deploy):
    site, rows = deploy(policy=POLICY), made_up_log()
    tickets = tickets_of(rows)
    assert any(ticket.cancelled for ticket in tickets) and any(len(ticket.claims) > 1 for ticket in tickets)
    replay(site, rows)
    assert compare(site, rows) > 500
