import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { serve } from "./server.mjs";
import { HerdrError, readState } from "./state.mjs";

const [folder, ...argv] = process.argv.slice(2);
const isNamed = argv[0] === "--session";
const session = isNamed ? argv[1] : (process.env.HERDR_SESSION ?? "default");
const args = argv.slice(isNamed ? 2 : 0);
const name = args.slice(0, 2).join(" ");
const id = `cli:${name.replace(" ", ":")}`;

appendFileSync(join(folder, "calls.jsonl"), `${JSON.stringify(argv)}\n`);
const { faults } = readState(folder);
const fault = faults[name] ?? faults["*"];

try {
  if (fault === "hang") setInterval(() => {}, 60_000);
  else if (fault === "garbage") console.log("<html>");
  else if (fault) throw new HerdrError(fault, fault.replaceAll("_", " "));
  else {
    const result = serve(folder, session, args);
    if (typeof result === "string") process.stdout.write(result);
    else if (result) console.log(JSON.stringify({ id, result }));
  }
} catch (error) {
  const { code, message } = error;
  console.error(error instanceof HerdrError ? JSON.stringify({ id, error: { code, message } }) : message);
  process.exitCode = error instanceof HerdrError ? 1 : 2;
}
