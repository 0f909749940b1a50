import { expect } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { privateTmux } from "../../support/tmux.ts";

/** A repository and a private tmux. */
export function liveWorld(project) {
  const world = scratch();
  const repo = world.repository({ "price.txt": "1\n" }, { name: project });
  const tmux = privateTmux(world);

  async function ok(command) {
    const { status, stdout, stderr } = await world.cli(command);
    expect(status, stdout + stderr).toBe(0);
    return stdout.trimEnd();
  }
  const json = async (command) => JSON.parse(await ok(`${command} --json`));
  const refusal = async (command) => (await world.cli(`${command} --json`)).json.error?.code;

  return { ...world, repo, tmux, ok, json, refusal, inTmux: `--socket ${tmux.socket} --session work` };
}

/** The answers that a person gives once, at Claude Code's first start in a repository. */
export function settleClaudeIn(world) {
  world.write({
    "home/.claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [world.env.ANTHROPIC_API_KEY] },
      projects: { [world.repo.path]: { hasTrustDialogAccepted: true } },
    }),
    "home/.claude/settings.json": JSON.stringify({
      permissions: { defaultMode: "default", allow: ["Bash", "mcp__deskmoot"] },
    }),
  });
}

/** Kills the pane's foreground program with no warning, and waits for the shell. */
export async function killAgent({ tmux, spawn, waitFor }, pane) {
  const { stdout } = await spawn(["ps", "-o", "tpgid=", "-p", tmux.show(pane, "#{pane_pid}")]).finished;
  expect(Number(stdout)).toBeGreaterThan(1);
  process.kill(-Number(stdout), "SIGKILL");
  await waitFor(() => tmux.show(pane, "#{pane_current_command}") === "sh", "the agent to die");
}
