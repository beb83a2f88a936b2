import { useSearchParams } from "wouter";
import { Segments, useChoice } from "../ui/Choice";
import { Page } from "../ui/Page";
import { Empty } from "../ui/states";
import { OPEN } from "../words";
import { TaskList } from "./TaskList";

const HINT = "Search looks in each task’s name, description and case id.";

export function SearchPage() {
  const search = useSearchParams()[0].get("q");
  const view = useChoice("view", { all: "All", open: "Open" });
  if (!search) {
    return (
      <Page title="Search">
        <Empty title="Type some words above">{HINT}</Empty>
      </Page>
    );
  }
  return (
    <TaskList
      title="Search"
      about={`Matching “${search}”, newest first`}
      source={{ filter: { search, status: view.value === "open" ? OPEN : null }, orderBy: "NEWEST" }}
      tools={<Segments label="Show" {...view} />}
      empty={<Empty title="Nothing matches">{HINT}</Empty>}
    />
  );
}
