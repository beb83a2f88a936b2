import { Link } from "wouter";
import type { TaskDetailFragment } from "#operations";
import { queuePath, taskPath } from "../shell/paths";
import { formatMoment } from "../time";
import { Card } from "../ui/Card";
import { Facts } from "../ui/Facts";
import { humanize, PRIORITY } from "../words";

export function Details({ task }: { task: TaskDetailFragment }) {
  const { queue, subjectId, parentId } = task;
  return (
    <Card title="Details">
      {task.description && !task.approval && <p className="prose">{task.description}</p>}
      <Facts
        facts={[
          ["Outcome", task.outcome],
          ["Notes", task.completionNotes],
          [
            "Case",
            subjectId && <Link href={`/search?${new URLSearchParams({ q: subjectId })}`}>{subjectId}</Link>,
          ],
          ["Type", task.taskType && humanize(task.taskType)],
          ["Programs", task.programs.map(humanize).join(", ")],
          ["Queue", queue && <Link href={queuePath(queue.id)}>{humanize(queue.id)}</Link>],
          ["Priority", PRIORITY[task.priority]],
          ["Filed", task.filedAt && formatMoment(task.filedAt)],
          ["Created", formatMoment(task.createdAt)],
          ["Follows", parentId && <Link href={taskPath(parentId)}>An earlier task</Link>],
        ]}
      />
    </Card>
  );
}
