const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The URL, if a key may be sent to it: https or this machine, with no login, query or fragment. */
export function plainSecureUrl(text: string): URL | undefined {
  const url = URL.parse(text);
  const isPrivate = url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname));
  return url && isPrivate && !url.username && !url.password && !url.search && !url.hash ? url : undefined;
}
