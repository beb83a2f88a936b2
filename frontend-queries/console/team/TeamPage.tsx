import { Link } from "wouter";
import { WorkloadsDocument, type WorkloadsQuery } from "#operations";
import { useQuery } from "../api/useQuery";
import { useViewer } from "../shell/contexts";
import { personPath } from "../shell/paths";
import { Avatar } from "../ui/Avatar";
import { Page } from "../ui/Page";
import { Empty, Loading } from "../ui/states";
import { countOf, formatCount, nameOf, OPEN, STATUS } from "../words";
import { Absences, askForAbsence } from "./absences";
import { askToHandOver } from "./handOver";

type Workload = WorkloadsQuery["workloads"][number];

export function TeamPage() {
  const { data, error } = useQuery(WorkloadsDocument, {}, 10_000);
  const loads = data?.workloads ?? [];
  const most = Math.max(1, ...loads.map((load) => load.open));
  return (
    <Page title="Team" summary="The open work that each person holds, busiest first">
      {!data && <Loading error={error} />}
      {data && loads.length === 0 && (
        <Empty title="Nobody yet">People appear once they have signed in.</Empty>
      )}
      {loads.length > 0 && (
        <>
          <div className="card table-frame">
            <table className="team" aria-label="Workload">
              <thead>
                <tr>
                  <th>Person</th>
                  <th className="number">Open</th>
                  <th className="number">Overdue</th>
                  <th className="load">By status</th>
                  <th>
                    <span className="hidden">Actions</span>
                  </th>
                </tr>
              </thead>
              <tbody>
                {loads.map((load) => (
                  <Row key={load.user.id} load={load} most={most} />
                ))}
              </tbody>
            </table>
          </div>
          <div className="row legend" aria-hidden>
            {OPEN.map((status) => (
              <span key={status} className={`status ${status.toLowerCase()}`}>
                {STATUS[status]}
              </span>
            ))}
          </div>
          <Absences people={loads.map((load) => load.user)} />
        </>
      )}
    </Page>
  );
}

function Row({ load: { user, open, overdue, byStatus }, most }: { load: Workload; most: number }) {
  const { isSupervisor } = useViewer();
  const parts = byStatus
    .filter(({ count }) => count > 0)
    .map((part) => ({ ...part, label: `${STATUS[part.status]}: ${countOf(part.count, "task")}` }));
  return (
    <tr>
      <td>
        <div className="row">
          <Avatar name={nameOf(user)} />
          <Link href={personPath(user.id)}>{nameOf(user)}</Link>
          {user.isAbsent && <span className="tag">Away</span>}
        </div>
      </td>
      <td className="number strong">{formatCount(open)}</td>
      <td className="number">
        {overdue ? <span className="time-left overdue">{formatCount(overdue)}</span> : 0}
      </td>
      <td className="load">
        <div
          className="load-bar"
          role="img"
          aria-label={parts.map(({ label }) => label).join(", ") || "No work"}
        >
          {parts.map(({ status, count, label }) => (
            <span
              key={status}
              className={status.toLowerCase()}
              title={label}
              style={{ width: `${(100 * count) / most}%` }}
            >
              {count}
            </span>
          ))}
        </div>
      </td>
      <td className="act">
        {isSupervisor && open > 0 && (
          <button className="small" onClick={() => askToHandOver(user)}>
            Hand over
          </button>
        )}{" "}
        <button className="small" onClick={() => askForAbsence(user)}>
          Add absence
        </button>
      </td>
    </tr>
  );
}
