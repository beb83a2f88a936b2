import type { ReportQuery } from "#operations";
import { formatPlainDate } from "../time";
import { Card } from "../ui/Card";
import { Chart } from "./Chart";

type Days = ReportQuery["days"];

function weeksOf(days: Days) {
  return Array.from({ length: Math.ceil(days.length / 7) }, (_, index) => {
    const week = days.slice(index * 7, index * 7 + 7);
    const date = week[0]!.date;
    const finished = week.reduce((sum, day) => sum + day.finishedWithStatutoryDeadline, 0);
    const onTime = week.reduce((sum, day) => sum + day.finishedOnTime, 0);
    return {
      date,
      finished,
      onTime,
      reading: `Week of ${formatPlainDate(date)}: ${onTime} of ${finished} on time`,
    };
  });
}

export function TimelinessChart({ days }: { days: Days }) {
  const weeks = weeksOf(days);
  return (
    <Card title="Timeliness" note="Statutory cases finished each week; late ones in red">
      <Chart
        description={weeks.map((week) => week.reading).join("; ")}
        dates={weeks.map((week) => week.date)}
        highest={Math.max(...weeks.map((week) => week.finished))}
      >
        {({ x, y, band }) =>
          weeks.map(({ date, finished, onTime, reading }, index) => {
            const bar = { x: x(index) - band * 0.28, width: band * 0.56 };
            return (
              <g key={date}>
                <title>{reading}</title>
                <rect {...bar} className="on-time" y={y(onTime)} height={y(0) - y(onTime)} />
                <rect {...bar} className="missed" y={y(finished)} height={y(onTime) - y(finished)} />
                <text className="value" x={x(index)} y={y(finished) - 5} textAnchor="middle">
                  {finished > 0 && `${Math.floor((100 * onTime) / finished)}%`}
                </text>
              </g>
            );
          })
        }
      </Chart>
    </Card>
  );
}
