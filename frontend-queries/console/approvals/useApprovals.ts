import { LiveApprovalsDocument, type ApprovalTaskFragment } from "#operations";
import { foldWindow, useLive } from "../api/useLive";

const canDecide = (task: ApprovalTaskFragment) => task.availableActions.includes("DECIDE");

export function useApprovals() {
  const { data, error } = useLive(LiveApprovalsDocument, { first: 500 }, foldWindow<ApprovalTaskFragment>);
  return {
    error,
    mine: data?.rows.filter(canDecide),
    others: data?.rows.filter((task) => !canDecide(task)),
    hidden: data ? data.totalCount - data.rows.length : 0,
  };
}
