// Requests to the server, carrying the session's bearer.

const STORED = "ledger-gate.session";
const SIGN_IN_AGAIN =
  "Your sign-in has ended. Sign in again in another tab, as `ledger-gate console` does, and go on here.";

export const GOVERNANCE = "/api/admin/governance";
export const ACTIVITY = "/api/admin/activity";

class ApiError extends Error {
  constructor(status, { error, field, cause }) {
    super(error);
    Object.assign(this, { status, field, reason: cause });
  }
}

export const hasSession = () => localStorage.getItem(STORED) !== null;

export async function request(method, path, { query = {}, body, headers, signal } = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  const address = given.length ? `${path}?${new URLSearchParams(given)}` : path;
  const bearer = localStorage.getItem(STORED);
  const response = await fetch(address, {
    method,
    signal,
    headers: {
      Authorization: `Bearer ${bearer}`,
      "Content-Type": "application/json",
      ...headers,
    },
    body: JSON.stringify(body),
  }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new ApiError(0, {
      error: "The server does not answer. Is `ledger-gate console` or `serve` still running?",
    });
  });
  if (response.ok) return response;
  const problem = await response
    .json()
    .catch(() => ({ error: `The server answered ${response.status}.` }));
  if (response.status !== 401 || headers?.Authorization)
    throw new ApiError(response.status, problem);
  // Another tab may have signed in meanwhile.
  if (localStorage.getItem(STORED) === bearer) {
    localStorage.removeItem(STORED);
    dispatchEvent(new CustomEvent("signed-out", { detail: problem.error }));
  }
  throw new ApiError(401, { error: SIGN_IN_AGAIN });
}

export const get = async (path, query, signal) =>
  (await request("GET", path, { query, signal })).json();
export const post = async (path, body = {}, signal) =>
  (await request("POST", path, { body, signal })).json();

export async function signIn(secret) {
  if (!/^[!-~]+$/.test(secret))
    throw new Error("That is no token. Paste the one that `token create` printed.");
  const response = await request("POST", "/api/console/session", {
    headers: { Authorization: `Bearer ${secret}` },
  });
  localStorage.setItem(STORED, (await response.json()).bearer);
}

export async function signOut() {
  await request("DELETE", "/api/console/session");
  localStorage.removeItem(STORED);
  location.reload();
}
