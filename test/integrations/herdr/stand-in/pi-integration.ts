import { renameSync, writeFileSync } from "node:fs";

/** Plays the extension that `herdr integration install pi` adds: it reports Pi's state and session file. */
export default function reportToStandIn(pi) {
  const file = process.env.STAND_IN_REPORT;

  const report = (status) => (_event, context) => {
    const agent_session = { kind: "path", value: context.sessionManager.getSessionFile() };
    writeFileSync(`${file}.draft`, JSON.stringify({ agent_status: status, agent_session }));
    renameSync(`${file}.draft`, file);
  };

  pi.on("session_start", (event, context) => report(context.isIdle() ? "idle" : "working")(event, context));
  pi.on("agent_start", report("working"));
  pi.on("agent_end", report("done"));
}
