import { AddAbsenceDocument, RemoveAbsenceDocument, type StaffMemberFragment } from "#operations";
import { act } from "../api/act";
import { useNames } from "../api/useStaff";
import { addDays, formatDay, startOf } from "../time";
import { ActionButton } from "../ui/ActionButton";
import { Card } from "../ui/Card";
import { ask } from "../ui/dialogs";
import { ColleagueOptions, Input, Reason, Select } from "../ui/fields";
import { nameOf } from "../words";

export const askForAbsence = (person: StaffMemberFragment) =>
  ask({
    title: `Add an absence for ${nameOf(person)}`,
    about: "New work goes to the delegate. What they already hold stays until you hand it over.",
    fields: (
      <>
        <div className="pair">
          <Input label="First day away" name="first" type="date" max="2198-12-31" required />
          <Input label="Last day away" name="last" type="date" max="2198-12-31" required />
        </div>
        <Select label="Delegate" name="delegateId">
          <option value="">Nobody</option>
          <ColleagueOptions except={person.id} />
        </Select>
        <Reason required={false} />
      </>
    ),
    button: "Add absence",
    async submit({ first = "", last = "", delegateId, reason }) {
      await act(AddAbsenceDocument, {
        userId: person.id,
        start: startOf(first),
        end: startOf(addDays(last, 1)),
        delegateId: delegateId || null,
        reason: reason || null,
      });
      return "Absence added.";
    },
  });

export function Absences({ people }: { people: StaffMemberFragment[] }) {
  const nameFor = useNames();
  const absences = people
    .flatMap((person) => person.absences.map((absence) => ({ ...absence, person })))
    .sort((a, b) => Date.parse(a.start) - Date.parse(b.start));
  return (
    <Card title="Absences">
      {absences.length === 0 && <p className="muted">Nobody is away, or due to be.</p>}
      {absences.map(({ id, person, start, end, delegateId, reason }) => (
        <div className="row between" key={id}>
          <div>
            <strong>{nameOf(person)}</strong>, {formatDay(start)} to {formatDay(Date.parse(end) - 1)}
            <small>
              {reason && `${reason} · `}
              {delegateId ? `New work goes to ${nameFor(delegateId)}` : "No delegate"}
            </small>
          </div>
          <ActionButton
            className="small"
            run={() => act(RemoveAbsenceDocument, { userId: person.id, absenceId: id })}
          >
            Remove
          </ActionButton>
        </div>
      ))}
    </Card>
  );
}
