import asyncio
import gc
import json
import tracemalloc
from functools import partial
from types import SimpleNamespace

import pytest

from casework_schema.execution import Engine, Limits
from execution.toy import Notice, Row, ToyContext, World, schema

engine = Engine(schema, Limits())


@pytest.fixture
def world():
    return World()


@pytest.fixture
async def subscribe(world):
    tasks = []

    async def start(selection, variables=None, user="ann", declared=""):
        received = asyncio.Queue()
        call = engine.prepare(f"subscription{declared} {{ news {{ item {{ {selection} }} }} }}", variables)
        new_context = partial(ToyContext, world, SimpleNamespace(id=user))
        listening = len(world.listeners)
        tasks.append(asyncio.create_task(call.stream(new_context, received.put)))
        while len(world.listeners) == listening:  # noqa: ASYNC110
            await asyncio.sleep(0)

        async def item():
            return json.loads(await received.get())["data"]["news"]["item"]

        return SimpleNamespace(item=item, task=tasks[-1])

    yield start
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    assert not world.listeners


async def test_an_event_is_loaded_once_for_everyone_who_asks_the_same(world, subscribe):
    subscribers = [await subscribe("twin { id }", user=f"user{number}") for number in range(20)]
    world.publish(Notice(Row("7")))
    assert [await each.item() for each in subscribers] == [{"twin": {"id": "7"}}] * 20
    assert world.loads == 1


@pytest.mark.parametrize("selection", ["viewer", "twin { viewer }", "twin { viewer broken }"])
async def test_what_depends_on_the_caller_is_never_shared(world, subscribe, selection):
    subscribers = {user: await subscribe(selection, user=user) for user in ("ann", "bo", "cy")}
    world.publish(Notice(Row("7")))
    for user, subscriber in subscribers.items():
        item = await subscriber.item()
        assert item.get("twin", item)["viewer"] == user


async def test_other_variables_and_selections_are_rendered_apart(world, subscribe):
    first, second = [await subscribe("label(prefix: $p)", {"p": p}, declared="($p: String!)") for p in "ab"]
    third = await subscribe("id")
    world.publish(Notice(Row("7")))
    assert [await each.item() for each in (first, second, third)] == [
        {"label": "a7"},
        {"label": "b7"},
        {"id": "7"},
    ]


async def test_the_rest_are_served_when_the_one_rendering_leaves(world, subscribe):
    first, second = [await subscribe("twin { twin { id } }") for _ in range(2)]
    world.publish(Notice(Row("7")))
    await asyncio.sleep(0)
    assert world.loads == 1
    first.task.cancel()
    assert await second.item() == {"twin": {"twin": {"id": "7"}}}


@pytest.mark.parametrize("selection", ["twin { id }", "secret"], ids=["generated code", "stock executor"])
async def test_memory_does_not_grow_with_events(world, subscribe, selection):
    subscriber = await subscribe(selection)

    async def memory_after(events):
        for _ in range(events):
            world.publish(SimpleNamespace(item=Row("7")))
            await subscriber.item()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = await memory_after(50)
        assert await memory_after(300) - before < 30_000
    finally:
        tracemalloc.stop()
