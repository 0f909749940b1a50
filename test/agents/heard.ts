import { ADAPTERS } from "../../src/agents/adapters.ts";

/** What a runtime's adapter makes of this output. A string is a raw line; anything else is sent as JSON. */
export function heard(runtime, events, exit = { status: 0, stderr: "" }) {
  const transcript = ADAPTERS[runtime].transcript();
  for (const event of events) transcript.read(typeof event === "string" ? event : JSON.stringify(event));
  return { transcript, ...transcript.conclude(exit) };
}
