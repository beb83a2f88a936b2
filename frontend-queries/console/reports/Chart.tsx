import type { ReactNode } from "react";
import { formatPlainDate } from "../time";
import { formatCount } from "../words";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [480, 200, 40, 18, 24];
const GRID_LINES = 4;

export interface Scale {
  x: (index: number) => number;
  y: (value: number) => number;
  band: number;
}

interface Props {
  /** The chart in words, for those who cannot see it. */
  description: string;
  dates: string[];
  highest: number;
  children: (scale: Scale) => ReactNode;
}

/** Axes from zero, with a band for each date. */
export function Chart({ description, dates, highest, children }: Props) {
  const least = Math.max(highest / GRID_LINES, 1);
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * [1, 2, 3, 5, 10].find((each) => each * unit >= least)!;
  const band = (WIDTH - LEFT) / dates.length;
  const x = (index: number) => LEFT + band * (index + 0.5);
  const y = (value: number) => HEIGHT - BOTTOM - (value / (step * GRID_LINES)) * (HEIGHT - BOTTOM - TOP);
  const labelEvery = dates.length > 13 ? 7 * Math.ceil(dates.length / 49) : Math.ceil(dates.length / 8);
  return (
    <svg className="chart" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={description}>
      {Array.from({ length: GRID_LINES + 1 }, (_, line) => line * step).map((value) => (
        <g key={value}>
          <line x1={LEFT} x2={WIDTH} y1={y(value)} y2={y(value)} />
          <text x={LEFT - 6} y={y(value) + 4} textAnchor="end">
            {formatCount(value)}
          </text>
        </g>
      ))}
      {dates.map(
        (date, index) =>
          index % labelEvery === 0 && (
            <text key={date} x={x(index)} y={HEIGHT - 5} textAnchor="middle">
              {formatPlainDate(date)}
            </text>
          ),
      )}
      {children({ x, y, band })}
    </svg>
  );
}
