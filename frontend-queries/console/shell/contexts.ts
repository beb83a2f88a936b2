import { createContext, use } from "react";
import type { ViewerQuery } from "#operations";

export const ViewerContext = createContext<ViewerQuery>(null!);
export const NowContext = createContext(0);

/** Roles decide only which pages are offered. What may be done is the server's to say. */
export function useViewer() {
  const { me, queues } = use(ViewerContext);
  const isSupervisor = me.roles.includes("SUPERVISOR");
  return {
    me,
    queues,
    isSupervisor,
    isStaff: isSupervisor || me.roles.includes("CASE_WORKER"),
    oversees: isSupervisor || me.roles.includes("ADMIN"),
  };
}

/** The server's time, which in a sandbox is not the browser's. */
export const useNow = () => use(NowContext);
