import type { SlaDetailFragment, TaskDetailFragment } from "#operations";
import { formatDate, formatTime } from "../time";
import { Card } from "../ui/Card";
import { Icon } from "../ui/Icon";
import { TimeLeft } from "../ui/TimeLeft";
import { FINISHED, humanize } from "../words";
import { ExtendButton } from "./ExtendButton";
import { SlaReasons } from "./SlaReasons";

export function Deadlines({ task }: { task: TaskDetailFragment }) {
  const isOpen = !FINISHED.includes(task.status);
  if (task.slas.length === 0 && !task.expiresAt) return null;
  return (
    <Card title="Deadlines">
      {task.expiresAt && <Due label="Decide by" at={task.expiresAt} note={isOpen ? undefined : "Closed"} />}
      {task.slas.map((sla) => (
        <div className="sla" key={sla.type}>
          <div className="row between">
            <h3>{sla.type === "manual" ? "Set by hand" : humanize(sla.type)}</h3>
            {isOpen && <ExtendButton task={task} sla={sla} />}
          </div>
          <div className="pair">
            {sla.statutoryDeadline && (
              <Due
                label="Statutory date"
                at={sla.statutoryDeadline}
                note={isOpen ? undefined : "Closed"}
                isStatutory
              />
            )}
            <Due label="Working deadline" at={sla.deadline} note={standing(sla, isOpen)} />
          </div>
          <SlaReasons sla={sla} />
        </div>
      ))}
    </Card>
  );
}

/** What to say in place of a countdown. */
function standing(sla: SlaDetailFragment, isOpen: boolean) {
  if (!sla.isInForce) return "Replaced by hand";
  if (!isOpen) return sla.status === "BREACHED" ? "Missed" : "Met";
  return sla.status === "PAUSED" ? "Paused" : undefined;
}

function Due({
  label,
  at,
  note,
  isStatutory,
}: {
  label: string;
  at: string;
  note?: string;
  isStatutory?: boolean;
}) {
  return (
    <div className={isStatutory ? "due-box in-law" : "due-box"}>
      <small className={isStatutory ? "statutory" : undefined}>
        <Icon name={isStatutory ? "law" : "clock"} />
        {label}
      </small>
      <strong>{formatDate(at)}</strong>
      <div className="row between">
        <span className="muted">{formatTime(at)}</span>
        {note ? <span className="tag">{note}</span> : <TimeLeft until={at} />}
      </div>
    </div>
  );
}
