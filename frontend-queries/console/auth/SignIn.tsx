import { useState, type FormEvent } from "react";
import { config } from "../config";
import { Avatar } from "../ui/Avatar";
import { Brand } from "../ui/Brand";
import { Problem } from "../ui/states";
import { messageOf } from "../words";
import { startSignIn } from "./oidc";
import { readNotice, signIn } from "./session";

export function SignIn() {
  const [problem, setProblem] = useState(readNotice);
  const { demo, oidc } = config;

  function submitToken(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const typed = new FormData(event.currentTarget).get("token") as string;
    const token = typed.replace(/^\s*Bearer\s/i, "").replace(/\s/g, "");
    if (/^[!-~]+$/.test(token)) signIn(token);
    else setProblem("That is not a token. Paste all that `casework token` printed, and nothing else.");
  }

  const goToProvider = () =>
    startSignIn().catch((error) => setProblem(`Cannot reach the sign-in service: ${messageOf(error)}`));

  return (
    <main className="sign-in">
      <Brand />
      <div className="card stack">
        <h1>{demo ? "Who would you like to be?" : "Sign in"}</h1>
        <Problem message={problem} />
        {demo && (
          <>
            <p className="muted">Everyone here is made up. Each tab can be a different person.</p>
            <div className="people">
              {demo.people.map((person) => (
                <button key={person.id} onClick={() => signIn(person.token)}>
                  <Avatar name={person.name} />
                  <span>
                    {person.name} <small>{person.title}</small>
                  </span>
                </button>
              ))}
            </div>
          </>
        )}
        {oidc && (
          <button className="primary" onClick={goToProvider}>
            Sign in with your agency account
          </button>
        )}
        <details open={!demo && !oidc}>
          <summary>Use a token</summary>
          <form className="stack" onSubmit={submitToken}>
            <label className="field">
              Token
              <input name="token" type="password" autoComplete="off" required />
            </label>
            <p className="muted">
              An administrator makes one with <code>casework token</code>.
            </p>
            <button>Sign in</button>
          </form>
        </details>
      </div>
    </main>
  );
}
