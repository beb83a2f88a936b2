import type { HistoryEntryFragment } from "#operations";
import { humanize, PRIORITY } from "../words";

interface Data {
  assignedToId?: string | null;
  queueId?: string | null;
  priority?: number;
  outcome?: string;
  reason?: string;
  notes?: string;
  text?: string;
  comment?: string;
  changes?: { field: string }[];
}

const PHRASES: Record<string, string> = {
  created: "created the task",
  claimed: "claimed it",
  completed: "completed it",
  released: "released it",
  escalated: "escalated it",
  "de-escalated": "sent it back to its queue",
  cancelled: "cancelled it",
  reopened: "reopened it",
  awaiting_client: "began waiting for the client",
  awaiting_verification: "began waiting for verification",
  resumed: "resumed it",
  submitted_for_review: "submitted it for review",
  approved: "approved it",
  returned_to_worker: "returned it to its worker",
  commented: "commented",
  sla_warning: "warned that the deadline is near",
  sla_breached: "recorded a missed deadline",
  sla_extended: "extended the working deadline",
  sla_removed: "removed a deadline",
  bar_changed: "changed who may decide it",
  statutory_deadline_approaching: "warned that the statutory date is near",
  statutory_deadline_passed: "recorded that the statutory date passed",
};

// The reasons that Casework itself gives.
const REASONS = new Map([
  ["deadline_exceeded", "Nobody picked it up in time."],
  ["sla_deadline_approaching", "The deadline is near."],
  ["sla_deadline_exceeded", "The deadline has passed."],
  ["client_unresponsive", "The client did not answer."],
  ["application_closed", "The application was closed."],
  ["application_withdrawn", "The application was withdrawn."],
  ["determination_rejected", "The determination was rejected."],
]);

/** What the actor did, and whatever they said about it. */
export function describeEvent(event: HistoryEntryFragment, nameFor: (id: string) => string) {
  const data = (event.data ?? {}) as Data;
  const kind = event.type.split(".").at(-1)!;
  let phrase = PHRASES[kind] ?? `recorded: ${humanize(kind)}`;
  if (kind === "assigned") {
    phrase = `assigned it to ${data.assignedToId ? nameFor(data.assignedToId) : "nobody"}`;
    if (data.queueId) phrase += `, in ${humanize(data.queueId)}`;
  } else if (kind === "priority_changed") {
    phrase = `set its priority to ${PRIORITY[data.priority!]}`;
  } else if (kind === "updated") {
    phrase = `changed: ${data.changes?.map(({ field }) => humanize(field)).join(", ")}`;
  } else if (data.outcome) {
    phrase += ` as “${data.outcome}”`;
  }
  const said = [
    data.text,
    data.reason && (REASONS.get(data.reason) ?? data.reason),
    data.notes,
    data.comment,
  ];
  return { phrase, said: said.filter(Boolean).join("\n"), isComment: kind === "commented" };
}
