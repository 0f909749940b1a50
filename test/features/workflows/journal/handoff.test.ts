import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { LABEL, labelled, UUID } from "./world.ts";

const NOTE = `workflow note ${LABEL} Here`;

/** Herdr has no packaged build, so a script gives its replies. */
async function inHerdr() {
  const world = await labelled();
  const program = join(world.bin, "herdr");
  const env = { HERDR_ENV: "1", HERDR_PANE_ID: "w1:p2" };

  function herdr(script) {
    world.write({ [program]: `#!/bin/sh\n[ "$*" = "pane get w1:p2" ] || exit 2\n${script}\n` });
    chmodSync(program, 0o755);
  }

  function reports(agent_session) {
    const ids = { pane_id: "w1:p2", terminal_id: "t1", workspace_id: "w1", tab_id: "w1:t1" };
    const pane = {
      ...ids,
      focused: true,
      agent_status: "working",
      revision: 1,
      label: "lead",
      cwd: "/my shop",
    };
    herdr(
      `echo '${JSON.stringify({ id: "1", result: { type: "pane_info", pane: { ...pane, agent_session } } })}'`,
    );
  }

  const note = async (flags = "", more = {}) =>
    (await world.cli(`${NOTE} --json ${flags}`, { env: { ...env, ...more } })).json;
  return { ...world, herdr, reports, note };
}

test("inside Herdr, omitted flags come from the pane", async () => {
  const { reports, note, show, cli } = await inHerdr();

  reports({ source: "hook", agent: "codex", kind: "id", value: UUID });
  expect(await note()).not.toHaveProperty("author");
  expect((await cli(`workflow show ${LABEL}`)).stdout).toContain(`cd '/my shop' && codex resume ${UUID}\n`);

  reports({ source: "hook", agent: "pi", kind: "path", value: `/s/2026-10-10T12-00-00-000Z_${UUID}.jsonl` });
  await note("--pane mine");
  expect((await show()).handoff).toMatchObject({
    pane: "mine",
    resume: `cd '/my shop' && pi --session ${UUID}`,
  });

  expect(await note("--no-auto")).not.toHaveProperty("handoff");
  expect(await note("", { DESKMOOT_JOB: "run-00000000.ask" })).not.toHaveProperty("handoff");
});

test("a Herdr that is missing, fails, talks nonsense or hangs does not block the note", async () => {
  const { herdr, note } = await inHerdr();
  expect((await note("--pane mine")).handoff).toEqual({ pane: "mine" });

  for (const script of ["exit 1", "echo '{}'", "trap '' TERM; sleep 600"]) {
    herdr(script);
    expect((await note("--pane mine")).handoff).toEqual({ pane: "mine" });
  }
});

test("inside tmux, the note records the pane, its folder and the calling agent's session", async () => {
  const installed = which.sync("tmux");
  const { root, bin, spawn, program, waitFor, show, cli } = await labelled();
  symlinkSync(installed, join(bin, "tmux"));
  const workdir = join(root, "café  it's");
  mkdirSync(workdir);

  const socket = join(root, "tmux.sock");
  const tmux = (...args) =>
    spawn(["tmux", "-S", socket, "-f", "/dev/null", ...args], { cwd: workdir }).finished;
  const script = `CLAUDE_CODE_SESSION_ID=${UUID} node ${program()} ${NOTE}; sleep 600`;
  expect((await tmux("new-session", "-d", "sh", "-c", script)).status).toBe(0);

  const handoff = await waitFor(async () => (await show()).handoff);
  expect(handoff).toMatchObject({ pane: "%0", workdir, session: UUID, runtime: "claude" });
  // One line would lose a space of the folder's name.
  expect((await cli(`workflow show ${LABEL}`)).stdout).toMatch(/resume +It does not fit/);

  const from = async (TMUX_PANE) =>
    (await cli(`${NOTE} --json`, { env: { TMUX: `${socket},0,0`, TMUX_PANE } })).json;
  expect(await from("%9")).not.toHaveProperty("handoff");
  await tmux("kill-server");
  await waitFor(async () => (await tmux("has-session")).status !== 0, "tmux to end");
  expect(await from("%0")).not.toHaveProperty("handoff");
});
