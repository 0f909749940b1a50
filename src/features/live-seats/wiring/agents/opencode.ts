import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { writeWhole } from "../../../../store/write.ts";
import { skillIn } from "../skill.ts";
import { type AgentWiring, SERVER, serverIn, WIRED, type Wiring } from "../wiring.ts";
import { openCodePlugin } from "./opencode-plugin.ts";

function openCodeServer(selfCommand: string[]): object {
  return { type: "local", command: [...selfCommand, "mcp"] };
}

export const openCodeWiring: AgentWiring = {
  additions({ selfCommand, env, home }) {
    const folder = env.OPENCODE_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");
    const [plain, commented] = [join(folder, "opencode.json"), join(folder, "opencode.jsonc")];
    const file = existsSync(commented) && !existsSync(plain) ? commented : plain;
    const text = openCodePlugin(selfCommand, "installed");
    return [
      serverIn(file, "mcp", openCodeServer(selfCommand)),
      {
        kind: "file",
        file: join(folder, "plugins", "deskmoot.js"),
        what: "the plugin for briefing and mail",
        text,
      },
      skillIn(folder),
    ];
  },

  // OpenCode merges both variables into its settings. The user's own may hold a key, so it is never copied.
  session({ selfCommand, scratch, env }): Wiring {
    if (env.OPENCODE_CONFIG && env.OPENCODE_CONFIG_CONTENT) {
      return { args: [], env: {}, wake: "host", lacks: "MCP tools, briefing or mail hooks" };
    }

    const module = join(scratch, "deskmoot-session.js");
    writeWhole(module, openCodePlugin(selfCommand, "session"));
    const config = JSON.stringify({
      mcp: { [SERVER]: openCodeServer(selfCommand) },
      plugin: [pathToFileURL(module).href],
    });
    if (env.OPENCODE_CONFIG) return wiredBy({ OPENCODE_CONFIG_CONTENT: config });

    const file = join(scratch, "opencode-session.json");
    writeWhole(file, config);
    return wiredBy({ OPENCODE_CONFIG: file });
  },
};

function wiredBy(env: Wiring["env"]): Wiring {
  return { args: [], env: { ...env, [WIRED]: "1" }, wake: "host" };
}
