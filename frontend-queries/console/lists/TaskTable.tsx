import { useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useRef, type KeyboardEvent } from "react";
import type { TaskRowFragment } from "#operations";
import { canAssign, TaskRow } from "./TaskRow";

const ROW_HEIGHT = 50; // as in table.css
const MOVES: Record<string, number> = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };

type Picked = ReadonlySet<string>;

interface Props {
  label: string;
  rows: TaskRowFragment[];
  totalCount: number;
  onReach: (index: number) => void;
  showsHolder: boolean;
  selection?: { picked: Picked; setPicked: (change: (before: Picked) => Picked) => void };
}

/** Only the rows in view are in the page, so a long list scrolls as lightly as a short one. */
export function TaskTable({ label, rows, totalCount, onReach, showsHolder, selection }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const items = virtualizer.getVirtualItems();
  const [first, last] = [items[0]?.index ?? 0, items.at(-1)?.index ?? 0];
  useEffect(() => onReach(last), [last]);

  const setPicked = selection?.setPicked;
  const toggle = useCallback(
    (id: string) =>
      setPicked?.((before) => {
        const after = new Set(before);
        return after.delete(id) ? after : after.add(id);
      }),
    [setPicked],
  );
  const isAnyPicked = !!selection?.picked.size;
  const toggleAll = () =>
    setPicked?.(() => new Set(isAnyPicked ? [] : rows.filter(canAssign).map((row) => row.id)));

  return (
    <div className="card table-frame scroller" ref={scroller} onKeyDown={moveFocus}>
      <table className="tasks" aria-label={label} aria-rowcount={totalCount + 1}>
        <thead>
          <tr aria-rowindex={1}>
            {selection && (
              <th className="pick">
                <input
                  type="checkbox"
                  aria-label="Select all loaded tasks"
                  checked={isAnyPicked}
                  onChange={toggleAll}
                />
              </th>
            )}
            <th>Task</th>
            <th className="left">Time left</th>
            <th className="due">Deadline</th>
            <th className="state">{showsHolder ? "Status and holder" : "Status"}</th>
          </tr>
        </thead>
        <tbody>
          <tr aria-hidden style={{ height: first * ROW_HEIGHT }} />
          {rows.slice(first, last + 1).map((task, offset) => (
            <TaskRow
              key={task.id}
              task={task}
              index={first + offset}
              showsHolder={showsHolder}
              isPicked={selection?.picked.has(task.id)}
              onToggle={toggle}
            />
          ))}
          <tr aria-hidden style={{ height: (rows.length - 1 - last) * ROW_HEIGHT }} />
        </tbody>
      </table>
    </div>
  );
}

function moveFocus(event: KeyboardEvent) {
  const move = MOVES[event.key];
  if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
  const index = Number((event.target as Element).closest("tr")?.ariaRowIndex) + move;
  const link = event.currentTarget.querySelector<HTMLElement>(`[aria-rowindex="${index}"] a`);
  if (!link) return;
  event.preventDefault();
  link.focus({ preventScroll: true });
  link.closest("tr")!.scrollIntoView({ block: "nearest" });
}
