import type { TaskAction, TaskRowFragment } from "#operations";
import { DecideButtons } from "../approvals/DecideButtons";
import { ActionButton } from "../ui/ActionButton";
import { ask } from "../ui/dialogs";
import { announce } from "../ui/notices";
import { ACTIONS, type Action } from "./actions";
import { claim } from "./claim";

export function ActionBar({ task }: { task: TaskRowFragment }) {
  const isOffered = (name: string) => task.availableActions.includes(name as TaskAction);

  async function start({ label, done, fields, run }: Action) {
    const submit = (values: Record<string, string>) => run(task.id, values).then(() => done);
    if (fields) ask({ title: label, about: task.name, fields: fields(task), button: label, submit });
    else announce(await submit({}));
  }

  return (
    <div className="row actions" role="group" aria-label="Actions">
      {isOffered("CLAIM") && (
        <ActionButton className="primary" run={() => claim(task)}>
          Claim
        </ActionButton>
      )}
      {isOffered("DECIDE") && <DecideButtons task={task} />}
      {Object.entries(ACTIONS).map(
        ([name, action]) =>
          isOffered(name) && (
            <ActionButton
              key={name}
              className={action.isPrimary ? "primary" : undefined}
              run={() => start(action)}
            >
              {action.label}
            </ActionButton>
          ),
      )}
    </div>
  );
}
