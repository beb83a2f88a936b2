import type { SlaDetailFragment } from "#operations";
import { formatDay, formatMoment, formatPlainDate } from "../time";

/** Why a deadline falls when it does. */
export function SlaReasons({ sla }: { sla: SlaDetailFragment }) {
  const holidays = sla.holidaysSkipped.map(({ name, date }) => `${name} (${formatPlainDate(date)})`);
  return (
    <ul className="reasons">
      <li>{sla.rule}</li>
      <li>
        Counted from {formatMoment(sla.startedAt)}
        {sla.adjustments.length > 0 && `, and first due ${formatDay(sla.firstDeadline)}`}.
      </li>
      {holidays.length > 0 && <li>Skips {holidays.join(", ")}.</li>}
      {sla.adjustments.map(({ kind, start, end, reason, deadlineAfter }, index) => (
        <li key={index}>
          {kind === "PAUSE"
            ? `Waited from ${formatDay(start)} to ${formatDay(end!)}`
            : `Extended on ${formatDay(start)} (${reason})`}
          , which moved the working deadline to {formatDay(deadlineAfter)}.
        </li>
      ))}
      {sla.pausedSince && (
        <li>Paused since {formatMoment(sla.pausedSince)}. The working deadline moves when the wait ends.</li>
      )}
    </ul>
  );
}
