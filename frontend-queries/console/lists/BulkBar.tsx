import { AssignTasksDocument } from "#operations";
import { request } from "../api/client";
import { refresh } from "../api/socket";
import { AssignFields, assignment } from "../task/AssignFields";
import { ask } from "../ui/dialogs";
import { countOf } from "../words";

const BATCH = 1_000;

/** `keep` narrows the selection, to nothing or to the tasks that were refused. */
export function BulkBar({ ids, keep }: { ids: string[]; keep: (ids: string[]) => void }) {
  function reassign() {
    let left = ids;
    ask({
      title: `Reassign ${countOf(ids.length, "task")}`,
      fields: <AssignFields />,
      button: "Reassign",
      async submit(values) {
        const errors: (string | undefined)[] = [];
        for (let start = 0; start < left.length; start += BATCH) {
          const inputs = left.slice(start, start + BATCH).map((id) => ({ id, ...assignment(values) }));
          const { results } = await request(AssignTasksDocument, { inputs });
          errors.push(...results.map(({ error }) => error?.message));
        }
        refresh();
        left = left.filter((_, index) => errors[index]);
        keep(left);
        const done = `Reassigned ${countOf(ids.length - left.length, "task")}.`;
        if (left.length === 0) return done;
        throw new Error(`${done} ${left.length} stayed: ${[...new Set(errors.filter(Boolean))].join(" ")}`);
      },
    });
  }
  return (
    <div className="bulk-bar">
      <strong>{countOf(ids.length, "task")} selected</strong>
      <button onClick={() => keep([])}>Clear</button>
      <button className="primary" onClick={reassign}>
        Reassign…
      </button>
    </div>
  );
}
