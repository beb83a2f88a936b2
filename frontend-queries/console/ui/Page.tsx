import { useEffect, type ReactNode } from "react";

interface Props {
  title: string;
  /** For the tab, which should not carry a client's name into the browser's history. */
  tabTitle?: string;
  summary?: ReactNode;
  tools?: ReactNode;
  children: ReactNode;
}

export function Page({ title, tabTitle = title, summary, tools, children }: Props) {
  useEffect(() => void (document.title = `${tabTitle} · Casework`), [tabTitle]);
  return (
    <div className="page">
      <div className="page-head">
        <div>
          <h1>{title}</h1>
          <div className="summary">{summary}</div>
        </div>
        <div className="row">{tools}</div>
      </div>
      {children}
    </div>
  );
}
