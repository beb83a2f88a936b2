import type { TaskDetailFragment, TimerName } from "#operations";
import { formatMoment } from "../time";
import { Card } from "../ui/Card";

const EFFECT: Record<TimerName, string> = {
  SLA_WARNING: "Flagged as near its deadline",
  SLA_BREACH: "Flagged as past its deadline",
  STATUTORY_DEADLINE_APPROACHING: "Warning that the statutory date is near",
  STATUTORY_DEADLINE_PASSED: "The statutory date passes",
  CREATION_DEADLINE: "Escalated as not picked up",
  CLIENT_TIMEOUT: "Cancelled for lack of an answer",
  VERIFICATION_TIMEOUT: "Resumed without the verification",
};

export function Timers({ timers }: { timers: TaskDetailFragment["timers"] }) {
  if (timers.length === 0) return null;
  return (
    <Card title="If nobody acts">
      <ol className="timeline">
        {timers.map(({ name, dueAt }, index) => (
          <li key={index}>
            {EFFECT[name]}
            <small>{formatMoment(dueAt)}</small>
          </li>
        ))}
      </ol>
    </Card>
  );
}
