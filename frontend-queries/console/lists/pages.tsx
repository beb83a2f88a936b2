// The lists that have no options.
import { useNames } from "../api/useStaff";
import { Empty } from "../ui/states";
import { OPEN } from "../words";
import { TaskList } from "./TaskList";

export const InboxPage = () => (
  <TaskList
    title="Inbox"
    about="Your open work, most urgent first"
    source="inbox"
    empty={
      <Empty title="Your inbox is clear">Press “Next task” for the most urgent work that is waiting.</Empty>
    }
  />
);

export const EscalatedPage = () => (
  <TaskList
    title="Escalated"
    about="Flagged by a person or a deadline"
    source={{ filter: { status: ["ESCALATED"] } }}
    empty={<Empty title="Nothing is escalated" />}
  />
);

export const ReviewPage = () => (
  <TaskList
    title="In review"
    about="Waiting for a supervisor to approve or return"
    source={{ filter: { status: ["PENDING_REVIEW"] } }}
    empty={<Empty title="Nothing is waiting for review" />}
  />
);

export const PersonPage = ({ userId }: { userId: string }) => (
  <TaskList
    title={useNames()(userId)}
    about="Their open work, most urgent first"
    source={{ filter: { assignedToId: userId, status: OPEN } }}
    empty={<Empty title="They hold no open work" />}
  />
);
