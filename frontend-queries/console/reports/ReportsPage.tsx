import { ReportDocument, type FiguresFragment } from "#operations";
import { useQuery } from "../api/useQuery";
import { useNames } from "../api/useStaff";
import { useNow } from "../shell/contexts";
import { addDays, dateOf, formatPlainDate } from "../time";
import { Menu, Segments, useChoice } from "../ui/Choice";
import { Page } from "../ui/Page";
import { Loading } from "../ui/states";
import { humanize } from "../words";
import { BacklogChart } from "./BacklogChart";
import { FIGURES } from "./figures";
import { TimelinessChart } from "./TimelinessChart";

const PERIODS = { "4w": "4 weeks", "8w": "8 weeks", "13w": "13 weeks" };
const GROUPINGS = { PROGRAM: "By program", QUEUE: "By queue", WORKER: "By worker" };
const HEADLINES = {
  "On time": "By the statutory date",
  Backlog: "Open now",
  Overdue: "Open and past a deadline",
  "Median to claim": "From arrival to first claim",
} as const;

export function ReportsPage() {
  const [period, grouping] = [useChoice("period", PERIODS), useChoice("by", GROUPINGS)];
  const to = dateOf(useNow());
  const from = addDays(to, 1 - 7 * parseInt(period.value));
  const { data, error } = useQuery(ReportDocument, { from, to, groupBy: grouping.value });
  const nameFor = useNames();
  const label = (key: string | null) =>
    key === null ? "None" : grouping.value === "WORKER" ? nameFor(key) : humanize(key);
  const tools = (
    <>
      <Segments label="Period" {...period} />
      <Menu label="Break down" {...grouping} />
    </>
  );
  return (
    <Page title="Reports" summary={`${formatPlainDate(from)} to ${formatPlainDate(to)}`} tools={tools}>
      {data ? (
        <>
          {data.total[0] && <Headlines total={data.total[0]} />}
          <div className="charts">
            <BacklogChart days={data.days} />
            <TimelinessChart days={data.days} />
          </div>
          <Breakdown rows={data.groups} title={humanize(grouping.value)} label={label} />
        </>
      ) : (
        <Loading error={error} />
      )}
    </Page>
  );
}

function Headlines({ total }: { total: FiguresFragment }) {
  return (
    <div className="headlines">
      {Object.entries(HEADLINES).map(([name, note]) => (
        <p className="card" key={name}>
          {name}
          <strong>{FIGURES[name as keyof typeof HEADLINES](total)}</strong>
          <small>{note}</small>
        </p>
      ))}
    </div>
  );
}

function Breakdown({
  rows,
  title,
  label,
}: {
  rows: FiguresFragment[];
  title: string;
  label: (key: string | null) => string;
}) {
  return (
    <div className="card table-frame" tabIndex={0} role="group" aria-label="Breakdown">
      <table className="figures">
        <thead>
          <tr>
            <th>{title}</th>
            {Object.keys(FIGURES).map((name) => (
              <th className="number" key={name}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.key}>
              <td className="strong">{label(row.key)}</td>
              {Object.entries(FIGURES).map(([name, figure]) => (
                <td className="number" key={name}>
                  {figure(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
