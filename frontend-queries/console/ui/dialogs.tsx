import { useEffect, useRef, useState, type FormEvent, type ReactNode } from "react";
import { createStore } from "../store";
import { messageOf } from "../words";
import { announce } from "./notices";
import { Problem } from "./states";

interface Question {
  title: string;
  about?: string;
  fields: ReactNode;
  button: string;
  /** Does the work and says what was done. What it throws is shown, and the form stays as it was typed. */
  submit: (values: Record<string, string>, form: FormData) => Promise<string>;
}

// Held apart from the page, so that a live update cannot take away what someone is typing.
const question = createStore<Question | null>(null);

export const ask = (next: Question) => question.set(next);

export function Dialogs() {
  const asked = question.use();
  return asked && <FormDialog {...asked} />;
}

function FormDialog({ title, about, fields, button, submit }: Question) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [problem, setProblem] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  useEffect(() => dialog.current?.showModal(), []);

  async function send(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    if (isBusy) return;
    setBusy(true);
    const form = new FormData(event.currentTarget);
    try {
      announce(await submit(Object.fromEntries(form) as Record<string, string>, form));
      dialog.current?.close();
    } catch (error) {
      setProblem(messageOf(error));
      setBusy(false);
    }
  }

  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onClose={() => question.set(null)}>
      <form className="stack" onSubmit={send}>
        <div>
          <h2 id="dialog-title">{title}</h2>
          <p className="muted">{about}</p>
        </div>
        {fields}
        <Problem message={problem} />
        <div className="row end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Back
          </button>
          <button className="primary" aria-disabled={isBusy}>
            {button}
          </button>
        </div>
      </form>
    </dialog>
  );
}
