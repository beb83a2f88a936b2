"""The DBOS peer: a task is a workflow that waits for a claim and then a completion, each with a timeout.

A bare ASGI app lets the same load generator drive it. Usage: server.py PROCESSES --port PORT
"""

import json
import os
import sys
import time

import uvicorn
from dbos import DBOS

MONTH = 30 * 24 * 3600
# A task's requests share a connection, and so a process, which spares DBOS polling for the result.
handles = {}


@DBOS.workflow()
async def review(task, due):
    if await DBOS.recv_async("claim", due - time.time()) is None:
        return "escalated"
    return await DBOS.recv_async("complete", MONTH) or "escalated"


async def create(task, due):
    handle = await DBOS.start_workflow_async(review, task, due or time.time() + MONTH)
    if due is None:
        handles[handle.workflow_id] = handle
    return handle.workflow_id


async def claim(id, worker):
    await DBOS.send_async(id, worker, "claim")
    return "sent"


async def complete(id, outcome):
    await DBOS.send_async(id, outcome, "complete")
    return await handles.pop(id).get_result()


ROUTES = {"/create": create, "/claim": claim, "/complete": complete}


async def app(scope, receive, send):
    message = await receive()
    if scope["type"] == "lifespan":
        config = {"name": "peer", "system_database_url": os.environ["DATABASE_URL"], "log_level": "WARNING"}
        DBOS(config={**config, "executor_id": str(os.getpid())})
        DBOS.launch()
        await send({"type": "lifespan.startup.complete"})
        print("Ready to serve", flush=True)
        await receive()
        return
    body = json.dumps(await ROUTES[scope["path"]](**json.loads(message["body"]))).encode()
    headers = [(b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})


if __name__ == "__main__":
    processes, port = int(sys.argv[1]), int(sys.argv[3])
    uvicorn.run("server:app", port=port, workers=processes, access_log=False, timeout_worker_healthcheck=60)
