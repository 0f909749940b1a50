import { join } from "node:path";
import { expect, test } from "vitest";
import { herdrClient } from "../../../src/integrations/herdr/client.ts";
import { scratch } from "../../support/scratch.ts";
import { herdrStandIn } from "./stand-in.ts";

const refusal = (code) => expect.objectContaining({ code });

test("the client keeps to its session, takes no focus and passes text as it is", async () => {
  const world = scratch();
  const standIn = herdrStandIn(world, { sessions: ["forge", "other"] });
  const herdr = herdrClient("forge", { ...world.env, HERDR_SESSION: "other" });
  const repository = world.repository();
  const path = join(world.root, "cart");
  repository.git("worktree", "add", path);

  const { workspace } = await herdr.createWorkspace({
    cwd: repository.path,
    label: "shop",
    env: { A: "b=c" },
  });
  const { root_pane } = await herdr.openWorktree({ primary: workspace.workspace_id, path, label: "cart" });
  const pane = root_pane.pane_id;
  expect(standIn.pane("w1:p1").env).toEqual({ A: "b=c" });
  expect(standIn.state().focused).toBeUndefined();
  expect(standIn.state("other").workspaces).toEqual([]);

  const start = (name, at) => herdr.startAgent({ name, kind: "pi", pane: at, args: ["--session", "/a b"] });
  expect((await start("cart", pane)).agent.agent_session).toEqual({ kind: "path", value: "/a b" });
  await expect(start("cart", "w1:p1")).rejects.toEqual(refusal("herdr-agent-name-taken"));
  await expect(start("second", pane)).rejects.toEqual(refusal("herdr-agent-pane-busy"));

  await herdr.promptAgent(pane, "$(touch x) 'quoted'");
  standIn.setPane(pane, { agent_status: "blocked" });
  await expect(herdr.promptAgent(pane, "yes")).rejects.toEqual(refusal("herdr-agent-blocked"));
  expect(standIn.pane(pane).typed).toEqual(["$(touch x) 'quoted'"]);

  await herdr.closeWorkspace(workspace.workspace_id);
  expect(await herdr.findPane(pane)).toBeUndefined();
});

test("a Herdr that is absent, stopped, garbled or hung is a refusal that says which", async () => {
  const world = scratch();
  const look = (session, options) => herdrClient(session, world.env, options).findPane("w1:p1");
  await expect(look("forge")).rejects.toEqual(refusal("herdr-missing"));

  const standIn = herdrStandIn(world);
  await expect(look("stopped")).rejects.toEqual(refusal("herdr-server-not-running"));
  standIn.fail("*", "garbage");
  await expect(look("forge")).rejects.toEqual(refusal("herdr-bad-reply"));
  standIn.fail("*", "hang");
  await expect(look("forge", { timeoutMs: 300 })).rejects.toEqual(refusal("herdr-timeout"));
  expect(world.processes()).toEqual([]);
});
