import {
  InboxDocument,
  LiveInboxDocument,
  LiveTasksDocument,
  TasksDocument,
  type TaskFilter,
  type TaskOrder,
  type TaskRowFragment,
} from "#operations";
import { useEffect, useMemo, useRef, useState } from "react";
import { request } from "../api/client";
import { epoch } from "../api/socket";
import { foldWindow, useLive } from "../api/useLive";
import { messageOf } from "../words";

export type Source = "inbox" | { filter: TaskFilter; orderBy?: TaskOrder };

const LIVE_ROWS = 100;
const PAGE = 500;
const READ_AHEAD = 50;
const REREAD_AFTER = 15_000;

/** The top of a list is live. Rows below it are read in pages as `reach` nears them, and read again now and then. */
export function useTaskList(source: Source) {
  const [live, paged, variables] =
    source === "inbox" ? [LiveInboxDocument, InboxDocument, {}] : [LiveTasksDocument, TasksDocument, source];
  const { data, error } = useLive(live, { ...variables, first: LIVE_ROWS }, foldWindow<TaskRowFragment>);

  const [pageCount, setPageCount] = useState(0);
  const [below, setBelow] = useState<{ rows: TaskRowFragment[]; error?: string }>({ rows: [] });
  const [ticks, setTicks] = useState(0);
  const round = `${epoch.use()}.${ticks}`;
  const read = useRef({
    round,
    rows: [] as TaskRowFragment[],
    pages: 0,
    after: null as string | null,
    hasMore: true,
  });
  const isLong = data !== undefined && data.totalCount > data.rows.length;

  useEffect(() => {
    if (!isLong || pageCount === 0) return;
    let isWanted = true;
    async function readPages() {
      if (read.current.round !== round)
        read.current = { round, rows: [], pages: 0, after: null, hasMore: true };
      while (read.current.hasMore && read.current.pages < pageCount) {
        const { rows, pages, after } = read.current;
        const { list } = await request(paged, { ...variables, first: PAGE, after });
        if (!isWanted) return;
        const { endCursor, hasNextPage } = list.pageInfo;
        read.current = {
          round,
          rows: [...rows, ...list.nodes],
          pages: pages + 1,
          after: endCursor,
          hasMore: hasNextPage,
        };
      }
      setBelow({ rows: read.current.rows });
    }
    let timer: number | undefined;
    readPages()
      .catch((error) => setBelow(({ rows }) => ({ rows, error: messageOf(error) })))
      .then(() => isWanted && (timer = setTimeout(() => setTicks(ticks + 1), REREAD_AFTER)));
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [isLong, pageCount, round]);

  const rows = useMemo(() => {
    if (!data || !isLong || pageCount === 0) return data?.rows;
    const seen = new Set(data.rows.map((row) => row.id));
    return [...data.rows, ...below.rows.filter((row) => !seen.has(row.id) && seen.add(row.id))];
  }, [data, below, pageCount === 0]);

  /** Call it with the last row in view. */
  function reach(index: number) {
    const wanted = index + READ_AHEAD;
    setPageCount((count) => (wanted < LIVE_ROWS ? count : Math.max(count, Math.floor(wanted / PAGE) + 1)));
  }

  return { rows, totalCount: data?.totalCount, error: error ?? below.error, reach };
}
