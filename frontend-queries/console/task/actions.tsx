// How each action is offered. Whether it is offered is up to the task's `availableActions`.
import type { ReactNode } from "react";
import * as api from "#operations";
import { act } from "../api/act";
import { Check, Input, Reason, Select, Text } from "../ui/fields";
import { PRIORITY } from "../words";
import { AssignFields, assignment } from "./AssignFields";

export interface Action {
  label: string;
  done: string;
  isPrimary?: boolean;
  /** With no fields, one press does it. */
  fields?: (task: api.TaskRowFragment) => ReactNode;
  run: (id: string, values: Record<string, string>) => Promise<unknown>;
}

const Notes = () => <Text label="Notes" name="notes" />;

const Outcome = () => (
  <>
    <Input label="Outcome" name="outcome" list="outcomes" required />
    <datalist id="outcomes">
      <option value="approved" />
      <option value="denied" />
      <option value="resolved" />
    </datalist>
    <Notes />
  </>
);

type Mutation<Input> = Parameters<typeof act<api.TaskResultFragment, Input & { id: string }>>[0];

const withReason = (mutation: Mutation<{ reason: string }>): Pick<Action, "fields" | "run"> => ({
  fields: () => <Reason />,
  run: (id, { reason = "" }) => act(mutation, { id, reason }),
});

const withNotes = (mutation: Mutation<{ notes?: string | null }>): Pick<Action, "fields" | "run"> => ({
  fields: () => <Notes />,
  run: (id, { notes }) => act(mutation, { id, notes: notes || null }),
});

/** In the order of their buttons. Claiming and deciding have files of their own. */
export const ACTIONS: Partial<Record<api.TaskAction, Action>> = {
  COMPLETE: {
    label: "Complete",
    done: "Completed.",
    isPrimary: true,
    fields: () => (
      <>
        <Outcome />
        <Check label="Also create a follow-up task" name="followUp" />
      </>
    ),
    run: (id, { outcome = "", notes, followUp }) =>
      act(api.CompleteTaskDocument, { id, outcome, notes: notes || null, createFollowUp: !!followUp }),
  },
  APPROVE: {
    label: "Approve",
    done: "Approved.",
    isPrimary: true,
    fields: () => <Outcome />,
    run: (id, { outcome = "", notes }) => act(api.ApproveTaskDocument, { id, outcome, notes: notes || null }),
  },
  RESUME: {
    label: "Resume",
    done: "Resumed.",
    isPrimary: true,
    run: (id) => act(api.ResumeTaskDocument, { id }),
  },
  RETURN_TO_WORKER: {
    label: "Return to worker",
    done: "Returned.",
    ...withReason(api.ReturnToWorkerDocument),
  },
  DE_ESCALATE: { label: "De-escalate", done: "Back in its queue.", ...withNotes(api.DeEscalateTaskDocument) },
  SUBMIT_FOR_REVIEW: {
    label: "Submit for review",
    done: "Submitted for review.",
    ...withNotes(api.SubmitForReviewDocument),
  },
  AWAIT_CLIENT: {
    label: "Wait for client",
    done: "Waiting for the client.",
    ...withNotes(api.AwaitClientDocument),
  },
  AWAIT_VERIFICATION: {
    label: "Wait for verification",
    done: "Waiting for verification.",
    ...withNotes(api.AwaitVerificationDocument),
  },
  ESCALATE: { label: "Escalate", done: "Escalated.", ...withReason(api.EscalateTaskDocument) },
  RELEASE: { label: "Release", done: "Back in its queue.", ...withReason(api.ReleaseTaskDocument) },
  ASSIGN: {
    label: "Assign",
    done: "Assigned.",
    fields: (task) => <AssignFields hasQueue={task.queue !== null} />,
    run: (id, values) => act(api.AssignTaskDocument, { id, ...assignment(values) }),
  },
  SET_PRIORITY: {
    label: "Set priority",
    done: "Priority set.",
    fields: (task) => (
      <>
        <Select label="Priority" name="priority" defaultValue={task.priority}>
          {Object.entries(PRIORITY).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
          <option value="">Automatic</option>
        </Select>
        <Reason required={false} />
      </>
    ),
    run: (id, { priority, reason }) =>
      act(api.SetTaskPriorityDocument, { id, priority: Number(priority) || null, reason: reason || null }),
  },
  REOPEN: { label: "Reopen", done: "Reopened.", ...withReason(api.ReopenTaskDocument) },
  CANCEL: { label: "Cancel task", done: "Cancelled.", ...withReason(api.CancelTaskDocument) },
};
