import { useMemo, useState } from "react";
import {
  InboxDocument,
  LiveInboxDocument,
  LiveTasksDocument,
  TasksDocument,
  type TaskFilter,
  type TaskOrder,
  type TaskRowFragment,
} from "#operations";
import { request } from "../api/client";
import { foldWindow, useLive } from "../api/useLive";
import { useRowsBelow } from "./useRowsBelow";

export type Source = "inbox" | { filter: TaskFilter; orderBy?: TaskOrder };

const LIVE_ROWS = 100;
const PAGE = 500;

/** The top of a list is live. Rows below it are read in pages, ahead of what `reach` says is in view. */
export function useTaskList(source: Source) {
  const [live, paged, variables] =
    source === "inbox" ? [LiveInboxDocument, InboxDocument, {}] : [LiveTasksDocument, TasksDocument, source];
  const { data: top, error } = useLive(live, { ...variables, first: LIVE_ROWS }, foldWindow<TaskRowFragment>);
  const isLong = top !== undefined && top.totalCount > top.rows.length;

  const [pageCount, setPageCount] = useState(1);
  const [isDeep, setDeep] = useState(false);
  const readPage = async (after?: string | null) =>
    (await request(paged, { ...variables, first: PAGE, after })).list;
  const below = useRowsBelow(readPage, pageCount, isLong && isDeep);

  const rows = useMemo(() => {
    if (!isLong) return top?.rows;
    const seen = new Set<string>();
    return [...top.rows, ...below.rows].filter((row) => !seen.has(row.id) && seen.add(row.id));
  }, [top, below]);

  function reach(index: number) {
    setDeep(index > LIVE_ROWS / 2);
    setPageCount((count) => Math.max(count, Math.round(index / PAGE) + 1));
  }

  return { rows, totalCount: top?.totalCount, error: error ?? below.error, reach };
}
