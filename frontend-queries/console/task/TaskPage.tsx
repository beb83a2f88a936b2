import { LiveTaskDocument } from "#operations";
import { useLive } from "../api/useLive";
import { ApprovalFacts } from "../approvals/ApprovalFacts";
import { Priority, Status } from "../ui/badges";
import { Card } from "../ui/Card";
import { Page } from "../ui/Page";
import { Empty, Loading, Problem } from "../ui/states";
import { nameOf } from "../words";
import { ActionBar } from "./ActionBar";
import { CommentForm } from "./CommentForm";
import { Deadlines } from "./Deadlines";
import { Details } from "./Details";
import { History } from "./History";
import { Timers } from "./Timers";

const HISTORY = 500;

export function TaskPage({ id }: { id: string }) {
  const { data, error } = useLive(LiveTaskDocument, { id, history: HISTORY });
  const task = data?.task;
  if (!task) {
    return (
      <Page title="Task">
        {data ? (
          <Empty title="This task is not here">
            It does not exist, or it is somewhere that you cannot see.
          </Empty>
        ) : (
          <Loading error={error} />
        )}
      </Page>
    );
  }
  const summary = (
    <>
      <Status task={task} />
      <span>{task.assignee ? nameOf(task.assignee) : (task.group ?? "Unassigned")}</span>
      {task.subjectId && <span>{task.subjectId}</span>}
      <Priority task={task} />
    </>
  );
  return (
    <Page title={task.name} tabTitle="Task" summary={summary}>
      <Problem message={error} />
      <ActionBar task={task} />
      <div className="task-columns">
        <div className="stack">
          <Deadlines task={task} />
          {task.approval && (
            <Card title="Request">
              <ApprovalFacts approval={task.approval} />
            </Card>
          )}
          <Card
            title="History"
            note={task.history.length === HISTORY ? `The latest ${HISTORY} entries` : undefined}
          >
            <CommentForm taskId={task.id} />
            <History events={task.history} />
          </Card>
        </div>
        <div className="stack">
          <Details task={task} />
          <Timers timers={task.timers} />
        </div>
      </div>
    </Page>
  );
}
