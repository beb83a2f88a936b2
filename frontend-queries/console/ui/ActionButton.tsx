import { useState, type ComponentProps } from "react";
import { complain } from "./notices";

type Props = ComponentProps<"button"> & { run: () => unknown };

/** Ignores presses while `run` is under way, and shows what it throws. */
export function ActionButton({ run, ...rest }: Props) {
  const [isBusy, setBusy] = useState(false);
  async function press() {
    if (isBusy) return;
    setBusy(true);
    try {
      await run();
    } catch (error) {
      complain(error);
    }
    setBusy(false);
  }
  // Not `disabled`, which would take the keyboard's focus away.
  return <button {...rest} aria-disabled={isBusy} onClick={press} />;
}
