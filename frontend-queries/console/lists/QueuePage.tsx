import type { TaskFilter } from "#operations";
import { Menu, Segments, useChoice } from "../ui/Choice";
import { Empty } from "../ui/states";
import { FINISHED, humanize, OPEN, WAITING } from "../words";
import { TaskList } from "./TaskList";

const VIEWS = {
  pending: "Pending",
  open: "All open",
  waiting: "Waiting",
  breached: "Breached",
  finished: "Finished",
};
const FILTERS: Record<keyof typeof VIEWS, [about: string, filter: TaskFilter]> = {
  pending: ["Waiting to be claimed", { status: ["PENDING"] }],
  open: ["Not yet finished", { status: OPEN }],
  waiting: ["Waiting on a client or a verification", { status: WAITING }],
  breached: ["Open, and past an SLA", { status: OPEN, isBreached: true }],
  finished: ["Completed or cancelled", { status: FINISHED }],
};
const ORDERS = { URGENCY: "Most urgent", DEADLINE: "Earliest deadline", OLDEST: "Oldest", NEWEST: "Newest" };

export function QueuePage({ queueId }: { queueId: string }) {
  const [view, order] = [useChoice("view", VIEWS), useChoice("order", ORDERS)];
  const [about, filter] = FILTERS[view.value];
  return (
    <TaskList
      title={humanize(queueId)}
      about={about}
      source={{ filter: { ...filter, queueId }, orderBy: order.value }}
      tools={
        <>
          <Segments label="Show" {...view} />
          <Menu label="Order" {...order} />
        </>
      }
      empty={<Empty title="No tasks here">New ones appear by themselves.</Empty>}
    />
  );
}
