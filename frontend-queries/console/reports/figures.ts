import type { FiguresFragment } from "#operations";
import { formatSpan } from "../time";
import { formatCount } from "../words";

export const percent = (rate: number | null) => (rate === null ? "–" : `${Math.round(rate * 1000) / 10}%`);
const span = (seconds: number | null) => (seconds === null ? "–" : formatSpan(seconds * 1000));

export const FIGURES = {
  Created: (row) => formatCount(row.created),
  Completed: (row) => formatCount(row.completed),
  Backlog: (row) => formatCount(row.backlog),
  Overdue: (row) => formatCount(row.overdue),
  "On time": (row) => percent(row.onTimeRate),
  "SLA breached": (row) => percent(row.slaBreachRate),
  "Median to claim": (row) => span(row.timeToClaimP50),
  "90% claimed in": (row) => span(row.timeToClaimP90),
  Released: (row) => percent(row.releaseRate),
} satisfies Record<string, (row: FiguresFragment) => string>;
