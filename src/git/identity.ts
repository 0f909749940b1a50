import { askGit } from "./git.ts";
import { type Repository, remoteUrls } from "./repository.ts";

/** What the clones of one repository have in common. The first remote is that of `origin`. */
export async function identityOf({
  checkout,
  head,
}: Repository): Promise<{ remotes: string[]; root_commit: string | undefined }> {
  const [urls, root_commit] = await Promise.all([
    remoteUrls(checkout),
    head && askGit(checkout, ["rev-list", "--first-parent", "--max-parents=0", head, "--"]),
  ]);
  const addresses = urls.flatMap((url) => addressOf(url) ?? []);
  return { remotes: addresses.map(({ host, path }) => `${host}/${path}`.toLowerCase()), root_commit };
}

/** The same over SSH and HTTPS, and without a login. A folder is no name that machines share. */
export function addressOf(url: string): { host: string; path: string } | undefined {
  const spelledOut = url.includes("://") ? url : url.replace(/^([^/:]+):\/?/, "ssh://$1/");
  if (!URL.canParse(spelledOut)) return undefined;

  const { hostname, pathname } = new URL(spelledOut);
  const path = pathname.split("/").filter(Boolean).join("/");
  return hostname ? { host: hostname.toLowerCase(), path: path.replace(/\.git$/, "") } : undefined;
}
