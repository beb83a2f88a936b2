import type { ReactNode } from "react";

export function Problem({ message }: { message?: string | null }) {
  return message ? (
    <p className="problem" role="alert">
      {message}
    </p>
  ) : null;
}

/** Stands in for data that has not come, or says why it will not. */
export function Loading({ error }: { error?: string }) {
  return error ? (
    <Problem message={error} />
  ) : (
    <p className="empty loading" role="status">
      Loading…
    </p>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}
