// Usage: node clients.mjs audit|ws|sse URL TOKEN. Prints what the npm package saw, as JSON.
import { auditServer } from "graphql-http";
import { createClient as sseClient } from "graphql-sse";
import { createClient as wsClient } from "graphql-ws";
import WebSocket from "ws";

const [check, url, token] = process.argv.slice(2);
const headers = { authorization: `Bearer ${token}` };

async function audit() {
  const fetchFn = (input, init = {}) => fetch(input, { ...init, headers: { ...init.headers, ...headers } });
  const results = await auditServer({ url, fetchFn });
  return results.map(({ name, status, reason }) => ({ name, status, reason }));
}

async function createWhileWatching(client) {
  const next = async (results) => (await results.next()).value.data;
  const updates = client.iterate({
    query: "subscription ($id: ID) { taskListUpdated(filter: { subjectId: $id }) { ids } }",
    variables: { id: check },
  });
  const before = await next(updates);
  const created = await next(
    client.iterate({
      query: 'mutation ($id: ID) { createTask(input: { name: "Made up", subjectId: $id }) { task { id } } }',
      variables: { id: check },
    }),
  );
  const after = await next(updates);
  await updates.return();
  await client.dispose();
  return [before.taskListUpdated.ids, created.createTask.task.id, after.taskListUpdated.ids];
}

const checks = {
  audit,
  ws: () =>
    createWhileWatching(
      wsClient({ url: url.replace("http", "ws"), webSocketImpl: WebSocket, connectionParams: headers }),
    ),
  sse: () => createWhileWatching(sseClient({ url, headers })),
};
console.log(JSON.stringify(await checks[check]()));
