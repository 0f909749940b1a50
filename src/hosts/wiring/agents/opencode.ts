import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { writeWhole } from "../../../store/write.ts";
import { parseSettings } from "../json-edits.ts";
import { skillIn } from "../skill.ts";
import { type AgentWiring, SERVER, WIRED } from "../wiring.ts";
import { plugin } from "./opencode-plugin.ts";

function server(selfCommand: string[]): object {
  return { type: "local", command: [...selfCommand, "mcp"] };
}

export const opencode: AgentWiring = {
  additions({ selfCommand, env, home }) {
    const folder = env.OPENCODE_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");
    const [plain, commented] = [join(folder, "opencode.json"), join(folder, "opencode.jsonc")];
    const file = existsSync(commented) && !existsSync(plain) ? commented : plain;
    const text = plugin(selfCommand, "installed");
    return [
      { kind: "key", file, what: "the MCP server", path: ["mcp", SERVER], value: server(selfCommand) },
      {
        kind: "file",
        file: join(folder, "plugins", "deskmoot.js"),
        what: "the plugin for briefing and mail",
        text,
      },
      skillIn(folder),
    ];
  },

  session({ selfCommand, scratch, env }) {
    const file = join(scratch, "deskmoot-session.js");
    writeWhole(file, plugin(selfCommand, "session"));

    const given = parseSettings(env.OPENCODE_CONFIG_CONTENT ?? "", "OPENCODE_CONFIG_CONTENT");
    const config = {
      ...given,
      mcp: { ...(given.mcp as object), [SERVER]: server(selfCommand) },
      plugin: [given.plugin ?? [], pathToFileURL(file).href].flat(),
    };
    return { args: [], env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(config), [WIRED]: "1" }, wake: "host" };
  },
};
