import { ExtendSlaDocument, type SlaDetailFragment, type TaskRowFragment } from "#operations";
import { act } from "../api/act";
import { useViewer } from "../shell/contexts";
import { ask } from "../ui/dialogs";
import { Input, Reason } from "../ui/fields";

export function ExtendButton({ task, sla }: { task: TaskRowFragment; sla: SlaDetailFragment }) {
  if (!useViewer().isSupervisor) return null;
  const extend = () =>
    ask({
      title: "Extend the working deadline",
      about: sla.statutoryDeadline ? "The statutory date does not move." : task.name,
      fields: (
        <>
          <Input label="Days" name="days" type="number" min={1} required />
          <Reason />
        </>
      ),
      button: "Extend",
      async submit({ days, reason = "" }) {
        await act(ExtendSlaDocument, { id: task.id, type: sla.type, by: `P${Number(days)}D`, reason });
        return "Extended.";
      },
    });
  return (
    <button className="small" onClick={extend}>
      Extend
    </button>
  );
}
