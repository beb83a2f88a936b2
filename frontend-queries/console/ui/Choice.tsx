import { useSearchParams } from "wouter";

/** One of `options`, kept in the address so that it survives a reload. The first is the default. */
export function useChoice<Value extends string>(name: string, options: Record<Value, string>) {
  const [parameters, setParameters] = useSearchParams();
  const values = Object.keys(options) as Value[];
  const value = values.find((each) => each === parameters.get(name)) ?? values[0]!;
  const choose = (next: string) =>
    setParameters({ ...Object.fromEntries(parameters), [name]: next }, { replace: true });
  return { value, choose, options: Object.entries<string>(options) };
}

type Props = { label: string } & ReturnType<typeof useChoice>;

export function Segments({ label, value, choose, options }: Props) {
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map(([each, text]) => (
        <button key={each} aria-pressed={each === value} onClick={() => choose(each)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function Menu({ label, value, choose, options }: Props) {
  return (
    <select aria-label={label} value={value} onChange={(event) => choose(event.target.value)}>
      {options.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}
