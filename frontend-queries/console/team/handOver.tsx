import { HandOverWorkDocument, type PersonFragment } from "#operations";
import { request } from "../api/client";
import { refresh } from "../api/socket";
import { ask } from "../ui/dialogs";
import { Check, Reason, useColleagues, withAbsence } from "../ui/fields";
import { countOf, nameOf } from "../words";

function Recipients({ except }: { except: string }) {
  return (
    <fieldset>
      <legend>Share it between</legend>
      <div className="pair">
        {useColleagues(except).map((person) => (
          <Check key={person.id} label={withAbsence(person)} name="to" value={person.id} />
        ))}
      </div>
    </fieldset>
  );
}

export const askToHandOver = (person: PersonFragment) =>
  ask({
    title: `Hand over the work of ${nameOf(person)}`,
    about: "Pick nobody to send it back to the queues.",
    fields: (
      <>
        <Recipients except={person.id} />
        <Reason />
      </>
    ),
    button: "Hand over",
    async submit({ reason = "" }, form) {
      const input = { fromUserId: person.id, toUserIds: form.getAll("to") as string[], reason };
      const { error, movedIds, refused } = (await request(HandOverWorkDocument, { input })).result;
      refresh();
      if (error) throw new Error(error.message);
      const done = `Handed over ${countOf(movedIds.length, "task")}.`;
      if (refused.length === 0) return done;
      const reasons = new Set(refused.map((each) => each.error.message));
      throw new Error(`${done} ${refused.length} stayed: ${[...reasons].join(" ")}`);
    },
  });
