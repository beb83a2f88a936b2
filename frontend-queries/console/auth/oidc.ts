// The authorization code flow with PKCE, as a public client.
import * as oauth from "oauth4webapi";
import { config } from "../config";
import { messageOf } from "../words";
import { forgetSession, readSession, saveSession, signOut } from "./session";

const ATTEMPT = "casework.attempt";
const redirectUri = `${location.origin}/`;

async function provider() {
  const settings = config.oidc!;
  const issuer = new URL(settings.issuer);
  // The server accepts a plain http issuer only on its own machine.
  const options = { [oauth.allowInsecureRequests]: issuer.protocol === "http:" };
  const server = await oauth.processDiscoveryResponse(issuer, await oauth.discoveryRequest(issuer, options));
  return { settings, server, client: { client_id: settings.clientId }, options };
}

function goTo(endpoint: string, parameters: Record<string, string>) {
  const url = new URL(endpoint);
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  location.assign(url);
}

function keep(tokens: oauth.TokenEndpointResponse, refreshToken?: string) {
  saveSession({
    token: tokens.access_token,
    refreshToken: tokens.refresh_token ?? refreshToken,
    renewAt: Date.now() + (tokens.expires_in ?? 300) * 1000 * 0.8,
  });
}

export async function startSignIn() {
  const { settings, server } = await provider();
  const [verifier, state] = [oauth.generateRandomCodeVerifier(), oauth.generateRandomState()];
  sessionStorage.setItem(ATTEMPT, JSON.stringify({ verifier, state, returnTo: location.href }));
  goTo(server.authorization_endpoint!, {
    response_type: "code",
    client_id: settings.clientId,
    redirect_uri: redirectUri,
    scope: settings.scopes,
    audience: settings.audience,
    state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: "S256",
  });
}

/** If the provider has just sent the person back, swaps its code for tokens. */
export async function finishSignIn() {
  const [attempt, url] = [sessionStorage.getItem(ATTEMPT), new URL(location.href)];
  if (!attempt || !url.searchParams.has("state")) return;
  const { verifier, state, returnTo } = JSON.parse(attempt);
  sessionStorage.removeItem(ATTEMPT);
  history.replaceState(null, "", returnTo);
  try {
    const { server, client, options } = await provider();
    const code = oauth.validateAuthResponse(server, client, url, state);
    const reply = await oauth.authorizationCodeGrantRequest(
      server,
      client,
      oauth.None(),
      code,
      redirectUri,
      verifier,
      options,
    );
    keep(await oauth.processAuthorizationCodeResponse(server, client, reply));
  } catch (error) {
    const { error_description, error: code } = error as Partial<oauth.AuthorizationResponseError>;
    forgetSession(`Sign-in failed: ${error_description ?? code ?? messageOf(error)}`);
  }
}

async function renew(refreshToken: string) {
  const { server, client, options } = await provider();
  const reply = await oauth.refreshTokenGrantRequest(server, client, oauth.None(), refreshToken, options);
  keep(await oauth.processRefreshTokenResponse(server, client, reply), refreshToken);
}

let renewal: Promise<void> | undefined;

/** The session's token, renewed first if it is near its end. */
export async function currentToken() {
  const { refreshToken, renewAt = Infinity } = readSession() ?? {};
  if (refreshToken && Date.now() >= renewAt) {
    // One at a time, since a refresh token may work only once. If it fails, the server judges the old token.
    renewal ??= renew(refreshToken)
      .catch(console.warn)
      .finally(() => (renewal = undefined));
    await renewal;
  }
  return readSession()?.token ?? "";
}

/** Also at the provider, or the next person at this desk could sign in with one click. */
export async function signOutEverywhere() {
  const isFromProvider = readSession()?.renewAt !== undefined;
  forgetSession();
  const found = isFromProvider ? await provider().catch(() => null) : null;
  const endpoint = found?.server.end_session_endpoint;
  if (endpoint) goTo(endpoint, { ...found.client, post_logout_redirect_uri: redirectUri });
  else signOut();
}
