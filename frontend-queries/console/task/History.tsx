import type { HistoryEntryFragment } from "#operations";
import { useNames } from "../api/useStaff";
import { formatMoment } from "../time";
import { nameOf } from "../words";
import { describeEvent } from "./describeEvent";

// A timer's firing, such as workflow.sla_warning, is always followed by the event that says what it did.
const isFiring = (event: HistoryEntryFragment) => event.type.split(".").length === 2;

export function History({ events }: { events: HistoryEntryFragment[] }) {
  const nameFor = useNames();
  const newestFirst = events.filter((event) => !isFiring(event)).reverse();
  return (
    <ol className="timeline">
      {newestFirst.map((event) => {
        const { phrase, said, isComment } = describeEvent(event, nameFor);
        return (
          <li key={event.id}>
            <div className="entry">
              <span>
                <strong>{event.actor.id === "system" ? "Casework" : nameOf(event.actor)}</strong> {phrase}
              </span>
              <small>{formatMoment(event.time)}</small>
            </div>
            {said && <p className={isComment ? "prose comment" : "prose muted"}>{said}</p>}
          </li>
        );
      })}
    </ol>
  );
}
