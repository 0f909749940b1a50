import { type HookScope, OWN_FILE, WAKE_STATUS, WIRED } from "./wiring.ts";

/** OpenCode's hooks are JavaScript, so this module calls the same commands as the others' settings do. */
export const openCodePlugin = (selfCommand: string[], scope: HookScope): string => `// ${OWN_FILE}
import { execFile } from "node:child_process";

const [program, ...args] = ${JSON.stringify(selfCommand)};
const { env } = process;
const isSeated = env.ATDD_WORKFLOW_SEAT && !env.DESKMOOT_JOB${scope === "installed" ? ` && !env.${WIRED}` : ""};

function hook(...words) {
  return new Promise((resolve) => {
    const child = execFile(program, [...args, "hook", ...words], (error, text) => {
      resolve({ status: error ? error.code : 0, text: text.trim() });
    });
    child.stdin?.end();
  });
}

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
