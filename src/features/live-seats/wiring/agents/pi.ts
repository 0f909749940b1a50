import { basename, join } from "node:path";
import { extensionPath } from "../../../../integrations/pi/extension-path.ts";
import { writeWhole } from "../../../../store/write.ts";
import { skillIn } from "../skill.ts";
import { type AgentWiring, SERVER, serverCommand, serverIn } from "../wiring.ts";

function piServer(selfCommand: string[]): object {
  return { ...serverCommand(selfCommand), exposure: "direct" };
}

/** The bundled extension does the work of hooks. Pi loads a path once, however often it is named. */
export const piWiring: AgentWiring = {
  additions({ selfCommand, env, home }) {
    const folder = env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, () => home) || join(home, ".pi", "agent");
    const bundled = extensionPath();
    return [
      serverIn(join(folder, "mcp.json"), "mcpServers", piServer(selfCommand)),
      {
        kind: "item",
        file: join(folder, "settings.json"),
        what: "the extension for briefing and mail",
        path: ["extensions"],
        value: bundled,
        isOurs: (item) => item === bundled || String(item).endsWith(`/deskmoot/dist/${basename(bundled)}`),
      },
      skillIn(folder),
    ];
  },

  session({ selfCommand, scratch }) {
    // A server of the same name in mcp.json wins over this one. Pi has had MCP only since 0.99.
    const file = join(scratch, "deskmoot-mcp.js");
    const config = JSON.stringify(piServer(selfCommand));
    writeWhole(file, `export default (piWiring) => void piWiring.registerMcpServer?.("${SERVER}", ${config});\n`);
    return { args: ["--extension", extensionPath(), "--extension", file], env: {}, wake: "native" };
  },
};
