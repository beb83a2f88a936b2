import { createStore } from "../store";
import { messageOf } from "../words";

const SHOWN_FOR = 5_000;
const notice = createStore<{ text: string; isProblem: boolean } | null>(null);

export function announce(text: string) {
  const shown = { text, isProblem: false };
  notice.set(shown);
  setTimeout(() => notice.get() === shown && notice.set(null), SHOWN_FOR);
}

/** It stays until it is dismissed or replaced. */
export const complain = (error: unknown) => notice.set({ text: messageOf(error), isProblem: true });

export function Notices() {
  const shown = notice.use();
  return (
    <div className="notices" aria-live="polite">
      {shown && (
        <div className={shown.isProblem ? "notice refused" : "notice"}>
          {shown.text}
          <button aria-label="Dismiss" onClick={() => notice.set(null)}>
            ×
          </button>
        </div>
      )}
    </div>
  );
}
