import { DecideApprovalDocument, type Decision, type TaskRowFragment } from "#operations";
import { act } from "../api/act";
import { ask } from "../ui/dialogs";
import { Text } from "../ui/fields";

export function DecideButtons({ task }: { task: TaskRowFragment }) {
  const decide = (decision: Decision, label: string, done: string) =>
    ask({
      title: `${label} this request?`,
      about: `${task.name}. Your answer is final.`,
      fields: <Text label="Comment" name="comment" />,
      button: label,
      async submit({ comment }) {
        await act(DecideApprovalDocument, { taskId: task.id, decision, comment: comment || null });
        return done;
      },
    });
  return (
    <>
      <button className="primary" onClick={() => decide("APPROVE", "Approve", "Approved.")}>
        Approve
      </button>
      <button onClick={() => decide("REJECT", "Reject", "Rejected.")}>Reject</button>
    </>
  );
}
