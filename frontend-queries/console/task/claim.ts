import { ClaimTaskDocument, TaskHolderDocument, type TaskRowFragment } from "#operations";
import { act, Refused } from "../api/act";
import { request } from "../api/client";
import { announce } from "../ui/notices";
import { nameOf } from "../words";

export async function claim({ id, name }: TaskRowFragment) {
  try {
    await act(ClaimTaskDocument, { id });
    announce(`“${name}” is in your inbox.`);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    // The server names the holder by id, which may mean nothing to a colleague.
    const holder = (await request(TaskHolderDocument, { id })).task?.assignee;
    const naming = holder && error.message.match(/^(Already claimed by|The task is assigned to) /);
    throw naming ? new Error(`${naming[0]}${nameOf(holder)}.`) : error;
  }
}
