import { stringifyVariables, type AnyVariables } from "@urql/core";
import { useEffect, useState } from "react";
import { messageOf } from "../words";
import { request, type Operation } from "./client";
import { epoch } from "./socket";

export interface Answer<Data> {
  data?: Data;
  error?: string;
}

/** Calls `read` now, after each action or reconnection, and every `interval` ms. A new `key` starts afresh. */
export function usePolled<Data>(key: string, read: () => Promise<Data>, interval: number): Answer<Data> {
  const [answer, setAnswer] = useState<Answer<Data> & { key: string }>();
  const round = epoch.use();
  useEffect(() => {
    let isWanted = true;
    let timer: number | undefined;
    async function poll() {
      const next = await read().then(
        (data) => ({ data, error: undefined }),
        (error) => ({ error: messageOf(error) }),
      );
      if (!isWanted) return;
      setAnswer((last) => ({ ...(last?.key === key && last), ...next, key }));
      timer = setTimeout(poll, interval);
    }
    poll();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, round, interval]);
  return answer?.key === key ? answer : {};
}

export function useQuery<Data, Variables extends AnyVariables>(
  operation: Operation<Data, Variables>,
  variables: Variables,
  interval = 60_000,
) {
  return usePolled(stringifyVariables(variables), () => request(operation, variables), interval);
}
