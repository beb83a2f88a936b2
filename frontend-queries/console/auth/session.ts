// A session belongs to its tab, and goes when the tab is closed.

export interface Session {
  token: string;
  refreshToken?: string;
  renewAt?: number;
}

const SESSION = "casework.session";
const NOTICE = "casework.notice";

export const readSession = (): Session | null => JSON.parse(sessionStorage.getItem(SESSION) ?? "null");

export const isSignedIn = () => readSession() !== null;

export function saveSession(session: Session) {
  sessionStorage.setItem(SESSION, JSON.stringify(session));
  sessionStorage.removeItem(NOTICE);
}

/** `notice` tells the person why they must sign in again. */
export function forgetSession(notice = "") {
  sessionStorage.removeItem(SESSION);
  sessionStorage.setItem(NOTICE, notice);
}

export const readNotice = () => sessionStorage.getItem(NOTICE);

// Both reload, so that nothing of one person's view is left for the next.

export function signIn(token: string) {
  saveSession({ token });
  location.reload();
}

export function signOut(notice?: string) {
  forgetSession(notice);
  location.reload();
}
