export interface Config {
  timezone: string;
  oidc: { issuer: string; clientId: string; scopes: string; audience: string } | null;
  demo: { people: { id: string; name: string; title: string; token: string }[]; clockToken: string } | null;
}

export const config: Config = await (await fetch("/console.json")).json();
