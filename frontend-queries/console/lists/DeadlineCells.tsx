import type { TaskRowFragment } from "#operations";
import { useNow } from "../shell/contexts";
import { dateOf, DAY, formatDay, formatDistantDay, formatPlainDate, formatTime } from "../time";
import { Icon } from "../ui/Icon";
import { TimeLeft } from "../ui/TimeLeft";
import { FINISHED, WAITING } from "../words";

export function DeadlineCells({ task }: { task: TaskRowFragment }) {
  const now = useNow();
  const formatDue = (at: string) =>
    Math.abs(Date.parse(at) - now) < 150 * DAY ? formatDay(at) : formatDistantDay(at);
  const statutory = task.statutoryDeadline;
  // While a task waits, only its statutory date comes nearer.
  const due = WAITING.includes(task.status) ? statutory : (task.nextDeadline ?? statutory);
  return (
    <>
      <td>
        {FINISHED.includes(task.status) ? (
          task.isBreached && <span className="tag late">Finished late</span>
        ) : due ? (
          <TimeLeft until={due} />
        ) : (
          <span className="time-left far">{task.nextDeadline ? "Paused" : "No deadline"}</span>
        )}
      </td>
      <td>
        {due && <span className={due === statutory ? "strong" : undefined}>{formatDue(due)}</span>}
        {statutory ? (
          <small className="statutory">
            <Icon name="law" />
            Statutory {due !== statutory && formatPlainDate(dateOf(statutory))}
          </small>
        ) : (
          due && <small>{formatTime(due)}</small>
        )}
      </td>
    </>
  );
}
