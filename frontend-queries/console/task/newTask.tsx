import { navigate } from "wouter/use-browser-location";
import { CreateTaskDocument } from "#operations";
import { act } from "../api/act";
import { taskPath } from "../shell/paths";
import { ask } from "../ui/dialogs";
import { Input, Text } from "../ui/fields";

export const askForNewTask = () =>
  ask({
    title: "New task",
    about: "For a call or a follow-up. Applications come from intake, with their deadlines.",
    fields: (
      <>
        <Input label="Name" name="name" required />
        <Text label="Description" name="description" />
        <div className="pair">
          <Input label="Case id (optional)" name="subjectId" />
          <Input label="Program (optional)" name="programType" placeholder="snap" />
        </div>
      </>
    ),
    button: "Create",
    async submit({ name = "", description, subjectId, programType }) {
      const { task } = await act(CreateTaskDocument, {
        name,
        description: description || null,
        subjectId: subjectId?.trim() || null,
        programType: programType?.trim() || null,
      });
      navigate(taskPath(task!.id));
      return "Created.";
    },
  });
