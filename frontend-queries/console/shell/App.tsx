import { useEffect, useRef, type ReactNode } from "react";
import { useLocation } from "wouter";
import { NowDocument, ViewerDocument } from "#operations";
import { useQuery } from "../api/useQuery";
import { signOut } from "../auth/session";
import { config } from "../config";
import { Dialogs } from "../ui/dialogs";
import { Notices } from "../ui/notices";
import { Loading } from "../ui/states";
import { NowContext, ViewerContext } from "./contexts";
import { DemoBar } from "./DemoBar";
import { Guard } from "./Guard";
import { Routes } from "./Routes";
import { Sidebar } from "./Sidebar";
import { TopBar } from "./TopBar";

export function App() {
  const { data: viewer, error } = useQuery(ViewerDocument, {});
  if (!viewer) {
    return (
      <main className="sign-in">
        <Loading error={error} />
        {error && <button onClick={() => signOut()}>Sign in again</button>}
      </main>
    );
  }
  return (
    <ViewerContext value={viewer}>
      <Clock start={viewer.now}>
        <div className="app">
          <a className="skip" href="#main">
            Skip to the page
          </a>
          {config.demo && <DemoBar demo={config.demo} />}
          <Sidebar />
          <TopBar />
          <Main />
        </div>
        <Dialogs />
        <Notices />
      </Clock>
    </ViewerContext>
  );
}

function Clock({ start, children }: { start: string; children: ReactNode }) {
  // In the demo, another tab may move the clock.
  const { data } = useQuery(NowDocument, {}, config.demo ? 2_000 : 15_000);
  return <NowContext value={Date.parse(data?.now ?? start)}>{children}</NowContext>;
}

function Main() {
  const main = useRef<HTMLElement>(null);
  const [path] = useLocation();
  const shown = useRef(path);
  useEffect(() => {
    // As a page load would, take the keyboard to the top of a new page.
    if (shown.current !== path) main.current?.focus();
    shown.current = path;
  }, [path]);
  return (
    <main id="main" key={path} ref={main} tabIndex={0}>
      <Guard>
        <Routes />
      </Guard>
    </main>
  );
}
