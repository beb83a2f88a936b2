import { memo } from "react";
import { Link } from "wouter";
import type { TaskRowFragment } from "#operations";
import { taskPath } from "../shell/paths";
import { claim } from "../task/claim";
import { ActionButton } from "../ui/ActionButton";
import { Priority, Status } from "../ui/badges";
import { humanize, nameOf } from "../words";
import { DeadlineCells } from "./DeadlineCells";

interface Props {
  task: TaskRowFragment;
  index: number;
  showsHolder: boolean;
  /** Left out where the list has no checkboxes. */
  isPicked?: boolean;
  onToggle: (id: string) => void;
}

export const canAssign = (task: TaskRowFragment) => task.availableActions.includes("ASSIGN");

export const TaskRow = memo(function TaskRow({ task, index, showsHolder, isPicked, onToggle }: Props) {
  const place = task.queue ? humanize(task.queue.id) : "Approval";
  return (
    <tr aria-rowindex={index + 2} className={isPicked ? "picked" : undefined}>
      {isPicked !== undefined && (
        <td className="pick">
          {canAssign(task) && (
            <input
              type="checkbox"
              aria-label={`Select ${task.name}`}
              checked={isPicked}
              onChange={() => onToggle(task.id)}
            />
          )}
        </td>
      )}
      <td className="name">
        <Link href={taskPath(task.id)} title={task.name}>
          {task.name}
        </Link>
        <small>
          <Priority task={task} />
          {task.subjectId ? `${task.subjectId} · ${place}` : place}
        </small>
      </td>
      <DeadlineCells task={task} />
      <td>
        <div className="standing">
          <div>
            <Status task={task} />
            {showsHolder && (
              <small className="holder">{task.assignee ? nameOf(task.assignee) : task.group}</small>
            )}
          </div>
          {task.availableActions.includes("CLAIM") && (
            <ActionButton className="small" aria-label={`Claim ${task.name}`} run={() => claim(task)}>
              Claim
            </ActionButton>
          )}
        </div>
      </td>
    </tr>
  );
});
