import type { ReportQuery } from "#operations";
import { formatPlainDate } from "../time";
import { Card } from "../ui/Card";
import { Chart } from "./Chart";

export function BacklogChart({ days }: { days: ReportQuery["days"] }) {
  const readings = days.map(({ date, backlog }) => `${formatPlainDate(date)}: ${backlog} open`);
  return (
    <Card title="Backlog" note="Open tasks at the end of each day">
      <Chart
        description={readings.filter((_, index) => (days.length - 1 - index) % 7 === 0).join("; ")}
        dates={days.map((day) => day.date)}
        highest={Math.max(...days.map((day) => day.backlog))}
      >
        {({ x, y, band }) => {
          const points = days.map((day, index) => `${x(index)},${y(day.backlog)}`).join(" ");
          return (
            <>
              <polygon className="area" points={`${x(0)},${y(0)} ${points} ${x(days.length - 1)},${y(0)}`} />
              <polyline points={points} />
              {days.map((day, index) => (
                <circle key={day.date} cx={x(index)} cy={y(day.backlog)} r={Math.max(band / 3, 4)}>
                  <title>{readings[index]}</title>
                </circle>
              ))}
            </>
          );
        }}
      </Chart>
    </Card>
  );
}
