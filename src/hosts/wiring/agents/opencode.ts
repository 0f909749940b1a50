import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { writeWhole } from "../../../store/write.ts";
import { WAKE_STATUS } from "../hooks.ts";
import { parseSettings } from "../json-edits.ts";
import { scriptOpening } from "../script.ts";
import { skillIn } from "../skill.ts";
import { type AgentWiring, type Scope, SERVER, WIRED } from "../wiring.ts";

const plugin = (selfCommand: string[], scope: Scope): string => `${scriptOpening(selfCommand, scope)}
export const Deskmoot = async ({ client }) => {
  if (!isSeated) return {};
  const briefings = new Map();

  // A subagent has a session of its own, and must not take the seat's mail.
  async function isMain(id) {
    const { data } = await client.session.get({ path: { id } });
    return data !== undefined && !data.parentID;
  }

  async function wakeOnMail(id) {
    const { status, text } = await hook("wait", "--agent-pid", String(process.pid));
    if (status !== ${WAKE_STATUS}) return;
    await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } });
  }

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID || !(await isMain(sessionID))) return;
      if (!briefings.has(sessionID)) briefings.set(sessionID, hook("brief"));
      const { text } = await briefings.get(sessionID);
      if (text) system.push(text);
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const part = parts.find(({ type }) => type === "text");
      if (!part || !(await isMain(sessionID))) return;
      const { text } = await hook("mail");
      if (text) part.text += "\\n\\n" + text;
    },
    "tool.execute.after": async ({ sessionID }, result) => {
      if (typeof result?.output !== "string" || !(await isMain(sessionID))) return;
      const { text } = await hook("mail");
      if (text) result.output += "\\n\\n" + text;
    },
    event: async ({ event: { type, properties } }) => {
      if (type !== "session.idle" || !(await isMain(properties.sessionID))) return;
      wakeOnMail(properties.sessionID).catch(() => {});
    },
  };
};
`;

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
    return { args: [], env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(config), [WIRED]: "1" }, wake: "native" };
  },
};
