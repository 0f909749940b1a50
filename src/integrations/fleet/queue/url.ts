import { UsageError } from "../../../base/refusal.ts";

const SECRET_PARAMETERS = ["password", "sslpassword"];

/** A queue's URL, taken apart so that its password can be kept out of whatever is shown. */
export function parseQueueUrl(text: string): { url: string; address: string } {
  const url = URL.parse(text.trim());

  // A bare `/`, `?` or `#` in a password ends the host early, and the rest would pass for a path.
  const spilled = url && `${url.pathname}${url.search}${url.hash}`.includes("@");
  if (!url || spilled || !["postgres:", "postgresql:"].includes(url.protocol)) {
    throw new UsageError("The queue is not a PostgreSQL URL.", {
      hint: "Write postgres://USER:PASSWORD@HOST:5432/DATABASE, and percent-encode any / ? # @ in the password.",
    });
  }

  const user = url.username ? `${url.username}@` : "";
  return { url: url.href, address: `${url.protocol}//${user}${url.host}${url.pathname}` };
}

/** Anyone on the machine can read a process's arguments, until its title overwrites them. */
export function hideFromTitle(text: string): void {
  const { url, address } = parseQueueUrl(text);
  const { password, searchParams } = new URL(url);
  const hasSecret = password !== "" || SECRET_PARAMETERS.some((name) => searchParams.has(name));

  const words = process.argv.slice(2);
  if (!hasSecret || !words.some((word) => word.includes(text))) return;
  process.title = ["deskmoot", ...words.map((word) => word.replaceAll(text, () => address))].join(" ");
}
