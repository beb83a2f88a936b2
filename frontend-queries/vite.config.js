import { resolve } from "node:path";
import { defineConfig } from "vite";

const here = (path) => resolve(import.meta.dirname, path);
const server = "http://127.0.0.1:8000";

export default defineConfig({
  root: here("console"),
  resolve: { alias: { "#operations": here("generated/operations.ts") } },
  server: { proxy: { "/graphql": { target: server, ws: true }, "/console.json": server } },
  build: {
    outDir: here("../app/casework_server/static"),
    emptyOutDir: true,
    license: { fileName: "THIRD-PARTY-LICENSES.md" },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1500,
    rolldownOptions: {
      input: { console: here("console/index.html"), graphiql: here("console/graphiql.html") },
      checks: { moduleLevelDirective: false },
    },
  },
});
