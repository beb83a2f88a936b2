import pytest

from harness import SubscriptionEnded

FEED = "subscription($after: String) { eventAdded(after: $after) { subject } }"


@pytest.mark.only("postgres")
@pytest.mark.parametrize("new_events", [0, 1, 3], ids=["shorter", "as long", "longer"])
def test_subscribers_are_told_when_the_database_is_restored_under_them(deploy, new_events):
    """As when a standby that had fallen behind takes over."""
    site = deploy()
    postgres, server, ada = site.postgres, site.servers[0], site.admin()
    cursor = ada.events(site.system().create())[0]["cursor"]
    server.stop()
    backup = postgres.create_database(site.database)
    server.start()

    with (
        ada.subscribe(FEED, after=cursor) as feed,
        ada.subscribe("subscription { taskListUpdated { ids } }") as live,
    ):
        live.next()
        lost = site.system().create()["id"]
        assert feed.next() == {"subject": lost}
        assert lost in live.next()["ids"]

        server.freeze()
        postgres.drop_database(site.database)
        postgres.sql("postgres", f"ALTER DATABASE {backup} RENAME TO {site.database}")
        site.add_server()
        for _ in range(new_events):
            site.system(server=1).create()
        server.thaw()

        with pytest.raises(SubscriptionEnded) as ended:
            feed.next()
        assert ended.value.errors[0]["extensions"]["code"] == "UNKNOWN_CURSOR"
        assert live.next()["ids"] == [task["id"] for task in site.admin(server=1).tasks("id")]
