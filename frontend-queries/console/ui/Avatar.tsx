export function Avatar({ name }: { name: string }) {
  const initials = name.split(/\s+/, 2).map((word) => [...word][0]);
  return (
    <span className="avatar" aria-hidden>
      {initials.join("").toUpperCase()}
    </span>
  );
}
