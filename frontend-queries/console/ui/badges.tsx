import type { TaskRowFragment } from "#operations";
import { PRIORITY, STATUS } from "../words";

export function Status({ task }: { task: TaskRowFragment }) {
  return <span className={`status ${task.status.toLowerCase()}`}>{STATUS[task.status]}</span>;
}

/** Says nothing of an ordinary task. */
export function Priority({ task }: { task: TaskRowFragment }) {
  return (
    <>
      {(task.isExpedited || task.priority === 1) && <span className="tag expedited">Expedited</span>}
      {task.priority % 2 === 0 && <span className="tag">{PRIORITY[task.priority]} priority</span>}
    </>
  );
}
