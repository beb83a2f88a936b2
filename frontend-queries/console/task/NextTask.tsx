import { useLocation } from "wouter";
import { ClaimNextTaskDocument } from "#operations";
import { act } from "../api/act";
import { taskPath } from "../shell/paths";
import { ActionButton } from "../ui/ActionButton";
import { announce } from "../ui/notices";

export function NextTask() {
  const [, navigate] = useLocation();
  async function takeNext() {
    const { task } = await act(ClaimNextTaskDocument, {});
    if (task) navigate(taskPath(task.id));
    else announce("Nothing is waiting in your queues.");
  }
  return (
    <ActionButton className="primary" run={takeNext}>
      Next task
    </ActionButton>
  );
}
