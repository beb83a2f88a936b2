import { Link } from "wouter";
import type { ApprovalTaskFragment } from "#operations";
import { taskPath } from "../shell/paths";
import { formatMoment } from "../time";
import { Page } from "../ui/Page";
import { Empty, Loading, Problem } from "../ui/states";
import { TimeLeft } from "../ui/TimeLeft";
import { countOf, nameOf } from "../words";
import { ApprovalFacts } from "./ApprovalFacts";
import { DecideButtons } from "./DecideButtons";
import { useApprovals } from "./useApprovals";

export function ApprovalsPage() {
  const { mine, others = [], hidden, error } = useApprovals();
  return (
    <Page title="Approvals" summary="Requests that wait on a decision, the soonest to run out first">
      {mine ? <Problem message={error} /> : <Loading error={error} />}
      {mine?.length === 0 && <Empty title="Nothing for you to decide" />}
      <Group title="For you to decide" tasks={mine ?? []} />
      <Group title="With others" tasks={others} />
      {hidden > 0 && (
        <p className="muted">And {countOf(hidden, "later request")}. Yours are all in your inbox.</p>
      )}
    </Page>
  );
}

function Group({ title, tasks }: { title: string; tasks: ApprovalTaskFragment[] }) {
  if (tasks.length === 0) return null;
  return (
    <section className="stack" aria-label={title}>
      <h2>{title}</h2>
      {tasks.map((task) => (
        <article className="card approval" key={task.id}>
          <div className="stack">
            <h3>
              <Link href={taskPath(task.id)}>{task.name}</Link>{" "}
              {task.approval?.isEscalated && <span className="tag late">Escalated</span>}
            </h3>
            {task.approval && <ApprovalFacts approval={task.approval} />}
          </div>
          <div className="decision">
            <div>
              {task.expiresAt ? (
                <TimeLeft until={task.expiresAt} />
              ) : (
                <span className="muted">No time limit</span>
              )}
              {task.expiresAt && <small>{formatMoment(task.expiresAt)}</small>}
            </div>
            <div className="row">
              {task.availableActions.includes("DECIDE") ? (
                <DecideButtons task={task} />
              ) : (
                <span className="muted">With {task.assignee ? nameOf(task.assignee) : task.group}</span>
              )}
            </div>
          </div>
        </article>
      ))}
    </section>
  );
}
