import { createGraphiQLFetcher, type Fetcher } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { createClient } from "graphql-ws";
import { createRoot } from "react-dom/client";
import { readSession } from "../auth/session";
import { config } from "../config";
import { EXAMPLES } from "./examples";
import "graphiql/style.css";
import "./explorer.css";

const token = readSession()?.token ?? config.demo?.people[0]?.token ?? "PASTE_YOUR_TOKEN";
const authorization = { Authorization: `Bearer ${token}` };
const headers = JSON.stringify(authorization, null, 2);

// A socket for each subscription, so that it goes by the headers as they are then.
const fetcher: Fetcher = (request, options) =>
  createGraphiQLFetcher({
    url: "/graphql",
    headers: authorization, // for reading the schema, which starts before the Headers pane is ready
    enableIncrementalDelivery: false,
    wsClient: createClient({
      url: `${location.origin.replace("http", "ws")}/graphql`,
      connectionParams: options?.headers,
      retryAttempts: 0,
    }),
  })(request, options);

// Nothing is stored: on a shared computer, queries and results could name clients.
const storage = { getItem: () => null, setItem() {}, removeItem() {}, clear() {}, length: 0 };

createRoot(document.getElementById("root")!).render(
  <GraphiQL
    fetcher={fetcher}
    storage={storage}
    defaultHeaders={headers}
    defaultTabs={EXAMPLES.map((query) => ({ query, headers }))}
    defaultEditorToolsVisibility="headers"
  />,
);
