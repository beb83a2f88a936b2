import { stringifyVariables, type AnyVariables } from "@urql/core";
import { useEffect, useState } from "react";
import { client, explain, type Operation } from "./client";
import type { Answer } from "./useQuery";

const RETRY_AFTER = 4_000;

/** Follows a subscription, folding each message into what came before. If it fails, it is started again. */
export function useLive<Data, Variables extends AnyVariables, State = Data>(
  operation: Operation<Data, Variables>,
  variables: Variables,
  fold: (message: Data, before?: State) => State = (message) => message as unknown as State,
): Answer<State> {
  const key = stringifyVariables(variables);
  const [answer, setAnswer] = useState<Answer<State> & { key: string }>();
  useEffect(() => {
    let state: State | undefined;
    let timer: number | undefined;
    const start = () =>
      client.subscription(operation, variables).subscribe(({ data, error }) => {
        if (data && !error) state = fold(data, state);
        setAnswer({ key, data: state, error: error && explain(error) });
        if (error) timer ??= setTimeout(restart, RETRY_AFTER);
      });
    let subscription = start();
    function restart() {
      timer = undefined;
      subscription.unsubscribe();
      subscription = start();
    }
    return () => {
      clearTimeout(timer);
      subscription.unsubscribe();
    };
  }, [operation, key]);
  return answer?.key === key ? answer : {};
}

export interface Window<Row> {
  rows: Row[];
  totalCount: number;
}

/** The fold for a live list, whose messages carry only the rows that changed. */
export function foldWindow<Row extends { id: string }>(
  { list }: { list: { ids: string[]; changed: Row[]; totalCount: number } },
  before?: Window<Row>,
): Window<Row> {
  const known = new Map([...(before?.rows ?? []), ...list.changed].map((row) => [row.id, row]));
  return { rows: list.ids.flatMap((id) => known.get(id) ?? []), totalCount: list.totalCount };
}
