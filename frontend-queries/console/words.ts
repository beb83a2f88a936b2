// The API's names, as people say them.
import type { PersonFragment, TaskStatus } from "#operations";

export const STATUS: Record<TaskStatus, string> = {
  PENDING: "Pending",
  IN_PROGRESS: "In progress",
  ESCALATED: "Escalated",
  AWAITING_CLIENT: "Awaiting client",
  AWAITING_VERIFICATION: "Awaiting verification",
  PENDING_REVIEW: "In review",
  COMPLETED: "Completed",
  CANCELLED: "Cancelled",
};
export const FINISHED: TaskStatus[] = ["COMPLETED", "CANCELLED"];
export const WAITING: TaskStatus[] = ["AWAITING_CLIENT", "AWAITING_VERIFICATION"];
export const OPEN = (Object.keys(STATUS) as TaskStatus[]).filter((status) => !FINISHED.includes(status));

export const PRIORITY: Record<number, string> = { 1: "Expedited", 2: "High", 3: "Normal", 4: "Low" };

/** snap_expedited becomes "SNAP expedited". */
export function humanize(code: string) {
  const words = code
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[_-]/g, " ")
    .toLowerCase()
    .replace(/\b(snap|sla|tanf|wic|chip)\b/g, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export const nameOf = (person: PersonFragment) => person.name ?? person.id;

export const formatCount = (count: number) => count.toLocaleString("en-US");

export const countOf = (count: number, noun: string) =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
