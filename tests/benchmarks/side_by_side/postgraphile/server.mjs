// Usage: node server.mjs PROCESSES --port PORT
import cluster from "node:cluster";
import { createServer } from "node:http";

const processes = Number(process.argv[2]), port = Number(process.argv[4]);

if (cluster.isPrimary && processes > 1) {
  for (let i = 0; i < processes; i++) cluster.fork();
} else {
  // Imported here, so that a cluster's primary stays small.
  const { postgraphile } = await import("postgraphile");
  const { grafserv } = await import("postgraphile/grafserv/node");
  const pgl = postgraphile((await import("./graphile.config.mjs")).default);
  const server = createServer();
  await pgl.createServ(grafserv).addTo(server);
  await pgl.getSchema();
  server.listen(port, "127.0.0.1", () => console.log("Ready to serve"));
}
