import { StaffDocument, type StaffMemberFragment } from "#operations";
import { nameOf } from "../words";
import { request } from "./client";
import { usePolled } from "./useQuery";

const PAGE = 500;

// Shown while the directory is read again, so that a dialog opens with its names in place.
let known: StaffMemberFragment[] = [];

async function readStaff() {
  const staff: StaffMemberFragment[] = [];
  for (;;) {
    const { users } = await request(StaffDocument, { first: PAGE, after: staff.at(-1)?.id });
    staff.push(...users);
    if (users.length < PAGE) return (known = staff.sort((a, b) => nameOf(a).localeCompare(nameOf(b))));
  }
}

/** The whole directory, by name. */
export const useStaff = () => usePolled("staff", readStaff, 300_000).data ?? known;

/** Gives a person's name from their id. */
export function useNames() {
  const staff = useStaff();
  return (id: string) => staff.find((person) => person.id === id)?.name ?? id;
}
