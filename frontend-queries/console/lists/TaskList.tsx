import { useEffect, useState, type ReactNode } from "react";
import { useViewer } from "../shell/contexts";
import { Page } from "../ui/Page";
import { Loading, Problem } from "../ui/states";
import { countOf } from "../words";
import { BulkBar } from "./BulkBar";
import { TaskTable } from "./TaskTable";
import { useTaskList, type Source } from "./useTaskList";

interface Props {
  title: string;
  about: string;
  source: Source;
  tools?: ReactNode;
  empty: ReactNode;
}

export function TaskList({ title, about, source, tools, empty }: Props) {
  const [totalCount, setTotalCount] = useState<number>();
  const summary = totalCount === undefined ? about : `${countOf(totalCount, "task")} · ${about}`;
  return (
    <Page title={title} summary={summary} tools={tools}>
      <Rows key={JSON.stringify(source)} {...{ title, source, empty }} onCount={setTotalCount} />
    </Page>
  );
}

function Rows({
  title,
  source,
  empty,
  onCount,
}: Omit<Props, "about"> & { onCount: (count?: number) => void }) {
  const { rows, totalCount, error, reach } = useTaskList(source);
  const { isSupervisor } = useViewer();
  const [picked, setPicked] = useState<ReadonlySet<string>>(new Set());
  useEffect(() => onCount(totalCount), [totalCount]);
  if (!rows) return <Loading error={error} />;
  if (rows.length === 0) return empty;

  // Only rows still in the list: one that has left is no longer what was picked.
  const pickedIds = picked.size ? rows.filter((row) => picked.has(row.id)).map((row) => row.id) : [];
  return (
    <>
      <Problem message={error} />
      <TaskTable
        label={title}
        rows={rows}
        totalCount={totalCount!}
        onReach={reach}
        showsHolder={source !== "inbox"}
        selection={isSupervisor ? { picked, setPicked } : undefined}
      />
      {pickedIds.length > 0 && <BulkBar ids={pickedIds} keep={(ids) => setPicked(new Set(ids))} />}
    </>
  );
}
