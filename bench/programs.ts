import which from "which";

/** The path of a system program that a topic needs. The message says how to get one that is missing. */
export function requireProgram(name: string, packages: { debian: string; homebrew: string }): string {
  const path = which.sync(name, { nothrow: true });
  if (path) return path;

  const install = `apt-get install ${packages.debian}, or brew install ${packages.homebrew}`;
  throw new Error(`This topic needs the program ${name}. Get it with ${install}.`);
}

/** A process that this one started itself would count this one's memory, which it had until its `exec`. */
export function gnuTime(): string {
  const name = process.platform === "darwin" ? "gtime" : "time";
  return requireProgram(name, { debian: "time", homebrew: "gnu-time" });
}
