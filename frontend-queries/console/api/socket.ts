import { createClient } from "graphql-ws";
import { currentToken } from "../auth/oidc";
import { createStore } from "../store";

const PING_EVERY = 10_000;
const PONG_WITHIN = 5_000;
// The socket also closes each time a token runs out, which is no news if it is back at once.
const GRACE = 1_500;

export const connection = createStore<"connecting" | "live" | "offline">("connecting");

/** Rises when answers read earlier may be out of date. Queries then run again. */
export const epoch = createStore(0);
export const refresh = () => epoch.set(epoch.get() + 1);

let silence: number | undefined;
let outage: number | undefined;

/** It reconnects for ever, and then starts each subscription afresh. */
export const socket = createClient({
  url: `${location.origin.replace("http", "ws")}/graphql`,
  connectionParams: async () => ({ Authorization: `Bearer ${await currentToken()}` }),
  lazyCloseTimeout: 60_000,
  keepAlive: PING_EVERY,
  retryAttempts: Infinity,
  shouldRetry: () => true,
  // Spread out, so that a whole office does not return in the same instant.
  retryWait: (tries) =>
    new Promise((resolve) => setTimeout(resolve, Math.min(250 * 2 ** tries, 4000) * (0.5 + Math.random()))),
  on: {
    connected: () => {
      if (outage) refresh();
      clearTimeout(outage);
      outage = undefined;
      connection.set("live");
    },
    closed: () => {
      clearTimeout(silence);
      outage ??= setTimeout(() => connection.set("offline"), GRACE);
      refresh(); // if the token is the cause, a query will find out and sign the person out
    },
    // A lost network closes nothing: the socket only goes quiet.
    ping: (received) => {
      if (!received) silence = setTimeout(() => socket.terminate(), PONG_WITHIN);
    },
    pong: (received) => {
      if (received) clearTimeout(silence);
    },
  },
});
