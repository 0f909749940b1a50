const KEY = "deskmoot-token";

/** Keeps the token of the printed URL for this origin's other tabs, and takes it out of the address bar. */
export function takeToken(): boolean {
  const given = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!given) return false;

  localStorage.setItem(KEY, given);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

export function token(): string {
  return localStorage.getItem(KEY) ?? "";
}
