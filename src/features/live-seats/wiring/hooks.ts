import { type Addition, type HookScope, WIRED } from "./wiring.ts";

/** The exit status by which `hook wait` says that there is mail. */
export const WAKE_STATUS = 3;

const MARK = "# deskmoot hook";

export interface HookGroup {
  hooks: { type: "command"; command: string; timeout?: number; asyncRewake?: true }[];
}

/** The groups of each event, in the form that Claude Code, Codex and Gemini CLI share. */
export type Hooks = Record<string, HookGroup[]>;

// Single quotes alone, which sh, bash, zsh and fish all read alike.
function quoted(words: string[]): string {
  return words
    .map((word) => (/^[\w/.:@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`))
    .join(" ");
}

/** The shell decides whether there is anything to do, so a session without a seat never starts Node.js. */
function guarded(script: string, words: string[], scope: HookScope): string {
  // Not a plain $NAME, whose value Gemini CLI would paste into the script as it reads its settings.
  const flags = (names: string[]): string => names.map((name) => `\${${name}:+1}`).join("");
  const off = scope === "installed" ? ["DESKMOOT_JOB", WIRED] : ["DESKMOOT_JOB"];
  const guard = `[ -n "${flags(["ATDD_WORKFLOW_SEAT"])}" ] && [ -z "${flags(off)}" ] || exit 0`;
  return `${quoted(["sh", "-c", `${guard}; ${script}`, "sh"])} ${quoted(words)}`;
}

/** Whatever goes wrong, it exits 0: to an agent, status 2 means that the step is forbidden. */
export function hookGroup(name: "brief" | "mail", selfCommand: string[], scope: HookScope): HookGroup {
  const command = guarded('"$@" || true', [...selfCommand, "hook", name], scope);
  return { hooks: [{ type: "command", command: `${command} ${MARK}` }] };
}

/** Claude Code runs this in the background, and starts a turn with its stderr when it exits 2. */
export function wakeGroup(selfCommand: string[], scope: HookScope): HookGroup {
  const script = `"$@" >&2; [ $? != ${WAKE_STATUS} ] || exit 2`;
  const command = guarded(script, [...selfCommand, "hook", "wait", "--agent-pid"], scope);
  // With --print it would run in the foreground, and hold the session up.
  const inTerminal = `[ "$CLAUDE_CODE_ENTRYPOINT" = cli ] || exit 0; exec ${command} $PPID ${MARK}`;
  const threeWeeks = 21 * 24 * 60 * 60;
  return { hooks: [{ type: "command", command: inTerminal, timeout: threeWeeks, asyncRewake: true }] };
}

export function hookAdditions(file: string, hooks: Hooks): Addition[] {
  return Object.entries(hooks).flatMap(([event, groups]) =>
    groups.map((value): Addition => {
      const name = nameOf(value);
      const what = `the ${event} hook "deskmoot hook ${name}"`;
      return {
        kind: "item",
        file,
        what,
        path: ["hooks", event],
        value,
        isOurs: (item) => nameOf(item) === name,
      };
    }),
  );
}

/** A group that also holds a hook of the user's is theirs. */
function nameOf(group: unknown): string | undefined {
  const hooks = (group as Partial<HookGroup> | null)?.hooks;
  const command: unknown = hooks?.length === 1 && hooks[0]?.command;
  if (typeof command !== "string" || !command.endsWith(MARK)) return undefined;
  return command.match(/^.* hook (brief|mail|wait) /s)?.[1];
}
