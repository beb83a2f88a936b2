import { NowDocument, SetClockDocument } from "#operations";
import { request } from "../api/client";
import { refresh } from "../api/socket";
import { signIn } from "../auth/session";
import type { Config } from "../config";
import { DAY, formatMoment, HOUR } from "../time";
import { ActionButton } from "../ui/ActionButton";
import { announce } from "../ui/notices";
import { useViewer } from "./contexts";

const STEPS = { "1 hour": HOUR, "1 day": DAY, "1 week": 7 * DAY };

export function DemoBar({ demo }: { demo: NonNullable<Config["demo"]> }) {
  const { me } = useViewer();

  async function moveClock(by: number) {
    const { now } = await request(NowDocument, {});
    const to = new Date(Date.parse(now) + by).toISOString();
    await request(SetClockDocument, { to }, demo.clockToken);
    refresh();
    announce(`It is now ${formatMoment(to)}. All that came due has happened.`);
  }

  return (
    <aside className="demo-bar" aria-label="Demo">
      <p>
        <strong>Demo</strong> People and cases are made up.
      </p>
      <div className="row">
        Move the clock
        {Object.entries(STEPS).map(([label, by]) => (
          <ActionButton key={label} run={() => moveClock(by)}>
            +{label}
          </ActionButton>
        ))}
      </div>
      <select aria-label="Switch person" value="" onChange={(event) => signIn(event.target.value)}>
        <option value="" hidden>
          Switch person
        </option>
        {demo.people.map((person) => (
          <option key={person.id} value={person.token} disabled={person.id === me.id}>
            {person.name}, {person.title}
          </option>
        ))}
      </select>
    </aside>
  );
}
