// Writes generated/operations.ts: a typed document for each operation in operations/.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { codegen } from "@graphql-codegen/core";
import * as documents from "@graphql-codegen/typed-document-node";
import * as types from "@graphql-codegen/typescript-operations";
import { parse } from "graphql";

const read = (path) => parse(readFileSync(path, "utf8"));
const filename = "generated/operations.ts";

const code = await codegen({
  filename,
  schema: read("../schema/schema.graphql"),
  documents: readdirSync("operations")
    .map((name) => `operations/${name}`)
    .map((location) => ({ location, document: read(location) })),
  plugins: [{ types: {} }, { documents: {} }],
  pluginMap: { types, documents },
  config: {
    scalars: { ID: "string", Date: "string", DateTime: "string", Duration: "string", JSON: "unknown" },
    useTypeImports: true,
  },
});
mkdirSync("generated", { recursive: true });
writeFileSync(filename, code);
