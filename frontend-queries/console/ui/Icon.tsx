const PATHS = {
  inbox: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 2h3l1-2H14",
  check: "M8 14A6 6 0 108 2a6 6 0 000 12zM5.5 8.2l1.8 1.8 3.2-3.7",
  queue: "M2.5 4h11M2.5 8h11M2.5 12h7",
  flag: "M3.5 14V2.5h9L10.5 6l2 3.5h-9",
  eye: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 9.8a1.8 1.8 0 100-3.6 1.8 1.8 0 000 3.6z",
  people:
    "M6 7.5a2.3 2.3 0 100-4.6 2.3 2.3 0 000 4.6zM1.5 13.5c0-5 9-5 9 0M11 3.2c2 .8 2 3.2 0 4M12.5 10c1.3.6 2 1.8 2 3.5",
  chart: "M2.5 2.5v11h11M6 11V8M9 11V5M12 11V7",
  search: "M7 11.5a4.5 4.5 0 100-9 4.5 4.5 0 000 9zM10.5 10.5l3 3",
  law: "M2 6l6-3.5L14 6zM4 8.5V11M8 8.5V11M12 8.5V11M2 13.5h12",
  clock: "M8 14A6 6 0 108 2a6 6 0 000 12zM8 5v3l2 1.5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  );
}
