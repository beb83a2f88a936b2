import {
  Client,
  fetchExchange,
  subscriptionExchange,
  type AnyVariables,
  type CombinedError,
  type TypedDocumentNode,
} from "@urql/core";
import { currentToken } from "../auth/oidc";
import { signOut } from "../auth/session";
import { socket } from "./socket";

export type Operation<Data, Variables> = TypedDocumentNode<Data, Variables>;

const PATIENCE = 30_000;

// No cache: what is on the screen is either live or just read.
export const client = new Client({
  url: "/graphql",
  preferGetMethod: false,
  fetch: (url, options) => fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE) }),
  exchanges: [
    subscriptionExchange({
      forwardSubscription: (request) => ({
        subscribe: (sink) => ({
          unsubscribe: socket.subscribe({ ...request, query: request.query ?? "" }, sink),
        }),
      }),
    }),
    fetchExchange,
  ],
});

export const explain = (error: CombinedError) =>
  error.graphQLErrors[0]?.message ?? "Cannot reach the server.";

/** Runs a query or mutation, as the person signed in unless `token` is given. Throws a message fit to show. */
export async function request<Data, Variables extends AnyVariables>(
  operation: Operation<Data, Variables>,
  variables: Variables,
  token?: string,
): Promise<Data> {
  const context = {
    fetchOptions: { headers: { Authorization: `Bearer ${token ?? (await currentToken())}` } },
  };
  const isMutation = operation.definitions.some(
    (node) => "operation" in node && node.operation === "mutation",
  );
  const { data, error } = await (isMutation
    ? client.mutation(operation, variables, context)
    : client.query(operation, variables, context));
  if (!error) return data!;
  if (error.graphQLErrors[0]?.extensions.code === "UNAUTHENTICATED") signOut(explain(error));
  throw new Error(explain(error));
}
