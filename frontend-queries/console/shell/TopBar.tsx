import { useEffect, useRef, type FormEvent } from "react";
import { useLocation, useSearchParams } from "wouter";
import { connection } from "../api/socket";
import { NextTask } from "../task/NextTask";
import { askForNewTask } from "../task/newTask";
import { formatDay, formatTime } from "../time";
import { Icon } from "../ui/Icon";
import { useNow, useViewer } from "./contexts";

const CONNECTION = { connecting: "Connecting", live: "Live", offline: "Offline" };

export function TopBar() {
  const [now, state] = [useNow(), connection.use()];
  const { isStaff } = useViewer();
  return (
    <header className="top">
      <div className="top-bar">
        <SearchBox />
        <span className="now">
          {formatDay(now)}, {formatTime(now)}
        </span>
        <span className={`connection ${state}`}>{CONNECTION[state]}</span>
        {isStaff && <button onClick={askForNewTask}>New task</button>}
        {isStaff && <NextTask />}
      </div>
      {state === "offline" && (
        <p className="offline-note" role="alert">
          You are offline, so this page may be out of date. Reconnecting…
        </p>
      )}
    </header>
  );
}

function SearchBox() {
  const [, navigate] = useLocation();
  const words = useSearchParams()[0].get("q") ?? "";
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => void (box.current!.value = words), [words]);
  useEffect(() => {
    function shortcut(event: KeyboardEvent) {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      box.current?.focus();
      box.current?.select();
    }
    addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  }, []);

  function search(event: FormEvent) {
    event.preventDefault();
    navigate(`/search?${new URLSearchParams({ q: box.current!.value.trim() })}`);
  }

  return (
    <form role="search" onSubmit={search}>
      <Icon name="search" />
      <input
        ref={box}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="Control+K"
        placeholder="Search by name or case"
      />
      <kbd aria-hidden>Ctrl K</kbd>
    </form>
  );
}
