import pytest

from harness import GraphQLFailure

NAMES = {
    "munoz": {
        "name": "Review for José Muñoz",
        "description": "Pay stubs AND rent",
        "subjectId": "APP-2026-0042",
    },
    "oneil": {"name": "Call O'Neil", "description": "Straße 5; 100% of the_rent", "subjectId": "B17"},
    "ivanova": {"name": "Заявление Ивановой 田中"},
    "hidden": {"name": "Fraud review for Muñoz", "queueId": "closed"},
    "wordless": {"name": "???"},
}


@pytest.fixture(scope="module")
def find(shared_office):
    labels = {shared_office.system().create(**input)["id"]: label for label, input in NAMES.items()}
    ana = shared_office.worker()
    return lambda text: " ".join(labels[task["id"]] for task in ana.tasks("id", search=text))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("munoz", "munoz"),
        ("MUÑOZ jos", "munoz"),
        ("jos munoz", ""),
        ("uñoz", ""),
        ("rent", "munoz oneil"),
        ("app-2026-0042", "munoz"),
        ("b1", "oneil"),
        ("o\N{RIGHT SINGLE QUOTATION MARK}neil strasse", "oneil"),
        ("иванов", "ivanova"),
        ("田中", "ivanova"),
        ("the", "oneil"),
        ("stubs AND rent", "munoz"),
        ("munoz OR neil", ""),
        ('"rent" -call*', "oneil"),
        ("rent:* & !(call) \\ '", "oneil"),
        ("%", ""),
        ("  ", "munoz oneil ivanova wordless"),
    ],
)
def test_every_word_must_be_there_and_the_last_may_be_a_prefix(find, text, found):
    assert find(text) == found


@pytest.mark.parametrize("text", ["a " * 41, "a" * 501])
def test_an_overlong_search_is_refused(find, text):
    with pytest.raises(GraphQLFailure, match="search"):
        find(text)


def test_an_edit_changes_what_is_found_in_a_live_list(office):
    sam = office.supervisor()
    task = sam.create(name="Alder " + "é" * 190)
    with sam.subscribe('subscription { taskListUpdated(filter: {search: "birch"}) { ids } }') as live:
        assert live.next() == {"ids": []}
        sam.do("update", task, name="Birch")
        assert live.next() == {"ids": [task["id"]]}
    assert sam.tasks("id", search="alder") == []


def test_a_prefix_finds_every_word_that_it_starts(office):
    intake = office.system()
    intake.create(name="Maple")
    for count in range(1, 24):  # SQLite spells out a prefix of up to 20 words
        intake.create(name=f"Oak larch{'éz9ж'[count % 4]}{count}")
        assert [len(intake.tasks("id", search=text)) for text in ("larch", "oak larch")] == [count, count]


@pytest.mark.only("sqlite")
def test_a_vacuum_leaves_each_word_with_its_task(office):
    sam = office.supervisor()
    tasks = [sam.create(name=name) for name in ("Alder", "Birch", "Cedar")]
    sam.do("claim", tasks[0])
    office.sql("VACUUM")
    for task in tasks:
        assert sam.tasks("id", search=task["name"]) == [{"id": task["id"]}]
