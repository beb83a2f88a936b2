// Every time is shown in the policy's zone, so that a deadline reads the same on every desk.
import { config } from "./config";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

type Instant = string | number;

function formatter(options: Intl.DateTimeFormatOptions, locale = "en-US") {
  const format = new Intl.DateTimeFormat(locale, { timeZone: config.timezone, ...options });
  return (instant: Instant) => format.format(new Date(instant));
}

const day = { month: "short", day: "numeric" } as const;
const clock = { hour: "numeric", minute: "2-digit", timeZoneName: "short" } as const;

export const formatDay = formatter({ weekday: "short", ...day });
export const formatDate = formatter({ weekday: "short", ...day, year: "numeric" });
export const formatDistantDay = formatter({ ...day, year: "numeric" });
export const formatTime = formatter(clock);
export const formatMoment = formatter({ ...day, year: "numeric", ...clock });

/** An instant's date, as 2027-01-31. */
export const dateOf = formatter({ year: "numeric", month: "2-digit", day: "2-digit" }, "sv-SE");

const plainDate = formatter({ ...day, timeZone: "UTC" });

/** A date with no zone, such as 2027-01-31. */
export const formatPlainDate = (date: string) => plainDate(date);

export const addDays = (date: string, days: number) =>
  new Date(Date.parse(date) + days * DAY).toISOString().slice(0, 10);

/** The first instant of a date. Every zone's offset is a whole number of quarter hours. */
export function startOf(date: string) {
  let instant = Date.parse(date) - 15 * HOUR;
  while (dateOf(instant) < date) instant += 15 * MINUTE;
  return new Date(instant).toISOString();
}

/** Rounded down, so that it never promises time that is not there. */
export function formatSpan(span: number) {
  const [days, hours, minutes] = [span / DAY, (span % DAY) / HOUR, (span % HOUR) / MINUTE].map(Math.floor);
  if (span >= 3 * DAY) return `${days} days`;
  if (span >= DAY) return hours ? `${days}d ${hours}h` : `${days}d`;
  if (span >= HOUR) return minutes ? `${hours}h ${minutes}m` : `${hours}h`;
  return span >= MINUTE ? `${minutes} min` : "<1 min";
}
