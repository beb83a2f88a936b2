import type { ComponentProps } from "react";
import type { StaffMemberFragment } from "#operations";
import { useStaff } from "../api/useStaff";
import { nameOf } from "../words";

type Labelled<Tag extends "input" | "select" | "textarea"> = ComponentProps<Tag> & { label: string };

export function Input({ label, ...rest }: Labelled<"input">) {
  return (
    <label className="field">
      {label}
      <input autoComplete="off" {...rest} />
    </label>
  );
}

export function Text({ label, ...rest }: Labelled<"textarea">) {
  return (
    <label className="field">
      {rest.required ? label : `${label} (optional)`}
      <textarea rows={3} {...rest} />
    </label>
  );
}

export function Select({ label, ...rest }: Labelled<"select">) {
  return (
    <label className="field">
      {label}
      <select {...rest} />
    </label>
  );
}

export function Check({ label, ...rest }: Labelled<"input">) {
  return (
    <label className="check">
      <input type="checkbox" {...rest} />
      {label}
    </label>
  );
}

export const Reason = ({ required = true }) => <Text label="Reason" name="reason" required={required} />;

/** Those who could be given work. */
export const useColleagues = (except?: string) =>
  useStaff().filter(
    ({ id, active, roles }) =>
      id !== except && active && (roles.includes("CASE_WORKER") || roles.includes("SUPERVISOR")),
  );

export const withAbsence = (person: StaffMemberFragment) =>
  nameOf(person) + (person.isAbsent ? " (away)" : "");

export function ColleagueOptions({ except }: { except?: string }) {
  return useColleagues(except).map((person) => (
    <option key={person.id} value={person.id}>
      {withAbsence(person)}
    </option>
  ));
}
