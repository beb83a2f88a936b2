import { useEffect, useRef, useState } from "react";
import type { TaskPageFragment, TaskRowFragment } from "#operations";
import { epoch } from "../api/socket";
import { messageOf } from "../words";

const REREAD_AFTER = 15_000;

/**
 * The first `pageCount` pages of a list. While `isWatched`, they are read again after each action and now
 * and then, and the old rows stay until all the new ones have come, so the list never jumps.
 */
export function useRowsBelow(
  readPage: (after?: string | null) => Promise<TaskPageFragment>,
  pageCount: number,
  isWatched: boolean,
) {
  const [shown, setShown] = useState<{ rows: TaskRowFragment[]; error?: string }>({ rows: [] });
  const [rereads, setRereads] = useState(0);
  const round = epoch.use();
  const pages = useRef<TaskPageFragment[]>([]);

  useEffect(() => void (pages.current = []), [round, rereads, isWatched]);

  useEffect(() => {
    if (!isWatched) return;
    let isWanted = true;
    let timer: number | undefined;
    async function readPages(read: TaskPageFragment[]) {
      while (read.length < pageCount && read.at(-1)?.pageInfo.hasNextPage !== false) {
        const page = await readPage(read.at(-1)?.pageInfo.endCursor);
        if (!isWanted) return;
        read.push(page);
      }
      setShown({ rows: read.flatMap((page) => page.nodes) });
    }
    readPages(pages.current)
      .catch((error) => setShown(({ rows }) => ({ rows, error: messageOf(error) })))
      .then(() => isWanted && (timer = setTimeout(() => setRereads(rereads + 1), REREAD_AFTER)));
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [round, rereads, isWatched, pageCount]);

  return shown;
}
