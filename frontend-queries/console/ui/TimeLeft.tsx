import { useNow } from "../shell/contexts";
import { DAY, formatMoment, formatSpan } from "../time";

export function TimeLeft({ until }: { until: string }) {
  const left = Date.parse(until) - useNow();
  const tone = left <= 0 ? "overdue" : left < 2 * DAY ? "soon" : left < 7 * DAY ? "near" : "far";
  return (
    <time className={`time-left ${tone}`} dateTime={until} title={formatMoment(until)}>
      {formatSpan(Math.abs(left))} {left <= 0 ? "overdue" : "left"}
    </time>
  );
}
