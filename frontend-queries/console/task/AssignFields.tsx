import { useViewer } from "../shell/contexts";
import { ColleagueOptions, Reason, Select } from "../ui/fields";
import { humanize } from "../words";

// No user's id is blank.
const NOBODY = " ";

export function AssignFields({ hasQueue = true }) {
  const { queues } = useViewer();
  return (
    <>
      <div className="pair">
        <Select label="Holder" name="holder">
          <option value="">Unchanged</option>
          <option value={NOBODY}>Nobody</option>
          <ColleagueOptions />
        </Select>
        {hasQueue && (
          <Select label="Queue" name="queue">
            <option value="">Unchanged</option>
            {queues.map(({ id }) => (
              <option key={id} value={id}>
                {humanize(id)}
              </option>
            ))}
          </Select>
        )}
      </div>
      <Reason required={false} />
    </>
  );
}

/** The form's values as input to `assignTask`, where left out means unchanged and null clears. */
export const assignment = ({ holder, queue, reason }: Record<string, string>) => ({
  assignedToId: holder === NOBODY ? null : holder || undefined,
  queueId: queue || undefined,
  reason: reason || undefined,
});
