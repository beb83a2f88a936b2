import type { ApprovalDetailFragment } from "#operations";
import { formatMoment } from "../time";
import { Facts } from "../ui/Facts";
import { humanize, nameOf } from "../words";

type Fact = [string, string | null];

const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

export function ApprovalFacts({ approval }: { approval: ApprovalDetailFragment }) {
  const { context, status, reason } = approval;
  const attached =
    typeof context === "object" ? Object.entries(context ?? {}) : [["context", context] as const];
  const answers = approval.decisions.map(({ decision, time, comment }): Fact => [
    decision === "APPROVE" ? "Approved" : "Rejected",
    [formatMoment(time), comment].filter(Boolean).join(": "),
  ]);
  return (
    <>
      {approval.description && <p className="prose">{approval.description}</p>}
      <Facts
        facts={[
          ["Asked by", `${nameOf(approval.requester)}, ${formatMoment(approval.createdAt)}`],
          ...attached.map(([name, value]): Fact => [humanize(name), asText(value)]),
          ...answers,
          ["Result", status === "PENDING" ? null : [humanize(status), reason].filter(Boolean).join(": ")],
        ]}
      />
    </>
  );
}
