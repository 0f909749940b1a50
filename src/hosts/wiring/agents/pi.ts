import { basename, join } from "node:path";
import { writeWhole } from "../../../store/write.ts";
import { extensionPath } from "../../pi/extension-path.ts";
import { scriptOpening } from "../script.ts";
import { skillIn } from "../skill.ts";
import { type AgentWiring, type Scope, SERVER, serverCommand, WIRED } from "../wiring.ts";

function server(selfCommand: string[]): object {
  return { ...serverCommand(selfCommand), exposure: "direct" };
}

/** Mail is the bundled extension's business. A server of the same name in mcp.json wins over this one. */
function briefing(selfCommand: string[], scope: Scope): string {
  const registration = `\n  pi.registerMcpServer("${SERVER}", ${JSON.stringify(server(selfCommand))});`;
  return `${scriptOpening(selfCommand, scope)}
export default function (pi) {
  if (!isSeated) return;${scope === "session" ? registration : ""}

  let isBriefed = false;
  for (const event of ["session_start", "session_compact"]) pi.on(event, () => void (isBriefed = false));
  pi.on("before_agent_start", async () => {
    if (isBriefed) return;
    isBriefed = true;
    const { text } = await hook("brief");
    if (text) return { message: { customType: "deskmoot-briefing", content: text, display: false } };
  });
}
`;
}

export const pi: AgentWiring = {
  additions({ selfCommand, env, home }) {
    const folder = env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, () => home) || join(home, ".pi", "agent");
    const bundled = extensionPath();
    return [
      {
        kind: "key",
        file: join(folder, "mcp.json"),
        what: "the MCP server",
        path: ["mcpServers", SERVER],
        value: server(selfCommand),
      },
      {
        kind: "item",
        file: join(folder, "settings.json"),
        what: "the extension that delivers mail",
        path: ["extensions"],
        value: bundled,
        isOurs: (item) => item === bundled || String(item).endsWith(`/deskmoot/dist/${basename(bundled)}`),
      },
      {
        kind: "file",
        file: join(folder, "extensions", "deskmoot-briefing.js"),
        what: "the extension that briefs a seat",
        text: briefing(selfCommand, "installed"),
      },
      skillIn(folder),
    ];
  },

  session({ selfCommand, scratch }) {
    const file = join(scratch, "deskmoot-session.js");
    writeWhole(file, briefing(selfCommand, "session"));
    return {
      args: ["--extension", extensionPath(), "--extension", file],
      env: { [WIRED]: "1" },
      wake: "native",
    };
  },
};
