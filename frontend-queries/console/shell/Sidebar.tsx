import { Link, useLocation } from "wouter";
import { LiveInboxCountDocument, LiveQueueSummariesDocument, type TaskStatus } from "#operations";
import { foldWindow, useLive } from "../api/useLive";
import { signOutEverywhere } from "../auth/oidc";
import { Avatar } from "../ui/Avatar";
import { Brand } from "../ui/Brand";
import { Icon, type IconName } from "../ui/Icon";
import { formatCount, humanize, nameOf } from "../words";
import { useViewer } from "./contexts";
import { queuePath } from "./paths";

export function Sidebar() {
  const { me, queues, oversees } = useViewer();
  const inbox = useLive(LiveInboxCountDocument, {}, foldWindow<{ id: string; taskType: string | null }>).data;
  const approvals = inbox?.rows.filter((task) => task.taskType === "approval").length;
  const summaries = useLive(LiveQueueSummariesDocument, {}).data?.summaries ?? [];
  const count = (status: TaskStatus, queueId?: string) =>
    summaries
      .filter(({ queue }) => !queueId || queue.id === queueId)
      .flatMap(({ byStatus }) => byStatus)
      .reduce((sum, each) => sum + (each.status === status ? each.count : 0), 0);

  return (
    <nav className="sidebar" aria-label="Main">
      <Brand />
      <div className="links">
        <Item to="/" icon="inbox" label="Inbox" count={inbox?.totalCount} />
        <Item to="/approvals" icon="check" label="Approvals" count={approvals} />
        <p>Queues</p>
        {queues.map(({ id }) => (
          <Item key={id} to={queuePath(id)} icon="queue" label={humanize(id)} count={count("PENDING", id)} />
        ))}
        {oversees && (
          <>
            <p>Supervise</p>
            <Item to="/escalated" icon="flag" label="Escalated" count={count("ESCALATED")} />
            <Item to="/review" icon="eye" label="In review" count={count("PENDING_REVIEW")} />
            <Item to="/team" icon="people" label="Team" />
            <Item to="/reports" icon="chart" label="Reports" />
          </>
        )}
      </div>
      <div className="viewer">
        <Avatar name={nameOf(me)} />
        <div>
          <strong>{nameOf(me)}</strong>
          <button className="link" onClick={signOutEverywhere}>
            Sign out
          </button>
        </div>
      </div>
    </nav>
  );
}

function Item({ to, icon, label, count }: { to: string; icon: IconName; label: string; count?: number }) {
  const [path] = useLocation();
  return (
    <Link href={to} aria-current={path === decodeURI(to) ? "page" : undefined}>
      <Icon name={icon} />
      {label} {count ? <span className="count">{formatCount(count)}</span> : null}
    </Link>
  );
}
