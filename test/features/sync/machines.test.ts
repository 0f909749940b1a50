import { cpSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PathMap } from "../../../src/desk/projects/local-paths.ts";
import { bindSeat } from "../../../src/desk/seats/binding.ts";
import { createSeat, readSeat, updateSeat } from "../../../src/desk/seats/seat.ts";
import { openProject } from "../../../src/engine/projects/projects.ts";
import { openPane } from "../../../src/features/live-seats/host.ts";
import { wakesByHost } from "../../../src/features/live-seats/notices.ts";
import { machineId } from "../../../src/store/machine.ts";
import { Store } from "../../../src/store/store.ts";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";
import { CHECK, FIX, refused, scriptedShop } from "../run/scripted-shop.ts";

/** A second home, with a clone and a whole copy of the Desk, `.deskmoot/` too. */
function secondMachine(shop) {
  const world = scratch();
  shop.repo.git("clone", "--quiet", shop.repo.path, join(world.root, "checkout"));
  const repo = world.checkout("checkout");
  cpSync(shop.desk, world.desk, { recursive: true });

  async function json(...args) {
    const { json, status } = await world.cli([...args, "--json"], { cwd: repo.path });
    return { ...json, exit: status };
  }
  return { ...world, repo, json, record: (path) => world.read(join(world.desk, "work/shop", path)) };
}

/** As seen from another machine, the first one's folders are not there. */
function hide(shop) {
  renameSync(shop.repo.path, join(shop.root, "hidden"));
  renameSync(join(shop.desk, "../worktrees"), join(shop.root, "hidden-worktrees"));
}

test("a task goes on in a clone at another path once its branch is there, and no path leaks", async () => {
  const shop = scriptedShop();
  const first = await shop.run();
  const other = secondMachine(shop);
  const seatFile = `seats/driver.${first.task}/seat.yaml`;
  const before = [other.record("project.yaml"), other.record(seatFile)];
  hide(shop);

  const goOn = () => other.json("run", "--task", `shop/${first.task}`, "Add a note");
  expect(await goOn()).toMatchObject(refused("branch-elsewhere"));
  other.repo.git("branch", first.branch, "main");
  expect((await goOn()).error.message).toContain("lacks its latest commits");

  other.repo.git("branch", "--force", first.branch, `origin/${first.branch}`);
  shop.next("coder", "echo noted > note.txt");
  const second = await goOn();
  expect(second).toMatchObject({ outcome: "ready", worktree: expect.stringContaining(other.home) });
  expect(other.repo.git("show", `${first.branch}:limit.txt`, `${first.branch}:note.txt`)).toBe(
    "fixed\nnoted",
  );
  expect([other.record("project.yaml"), other.record(seatFile)]).toEqual(before);

  const call = inProcess(other);
  const desk = new Store(other.desk);
  const stray = join(other.root, "stray");
  expect(await call(["spawn", "shop", "driver", "apart", "--worktree", stray])).toMatchObject({ status: 0 });
  expect(readSeat(desk, "driver.apart@shop").worktree).toBe(stray);
  expect(other.record("seats/driver.apart/seat.yaml")).not.toContain(other.root);
  expect(JSON.stringify([await call("seat list"), await call("project list")])).not.toContain(shop.root);
  expect(desk.names("work")).toEqual(["shop"]);

  await call(["project", "configure", "shop", "--local", "--worktree-root", join(other.root, "trees")]);
  expect(readSeat(desk, `driver.${first.task}@shop`).worktree).toBe(join(other.root, "trees", first.task));
  expect(other.record("project.yaml")).toBe(before[0]);
});

test("a clone is told by its remote however that is spelled, or else by the work of the last run", async () => {
  const shop = scriptedShop();
  shop.repo.git("remote", "add", "origin", "https://me:secret@example.invalid/Team/shop.git");
  await shop.run();
  const byRemote = secondMachine(shop);
  shop.amend("shop/project.yaml", { known_by: undefined });
  const byWork = secondMachine(shop);
  hide(shop);

  expect(byRemote.record("project.yaml")).not.toContain("secret");
  const unrelated = byRemote.repository({ "other.md": "" });
  unrelated.git("remote", "add", "origin", "git@example.invalid:team/shop");
  for (const [{ desk, env }, { path }] of [
    [byRemote, unrelated],
    [byWork, byWork.repo],
  ]) {
    const { project } = await openProject(new Store(desk), undefined, { cwd: path, env });
    expect(project).toMatchObject({ project: "shop", repository: path });
  }
});

slowTest(
  "what is under way on one machine is left alone by another, until a person takes it over",
  async () => {
    const shop = scriptedShop();
    shop.next("coder", `touch '${shop.root}/began'; sleep 600`, FIX);
    const running = shop.start(["run", "Fix the limit", ...CHECK]);
    await shop.waitFor(() => shop.exists("began"), "the agent to begin");
    const item = (await inProcess(shop)(["board", "add", "Tidy up"])).output;

    const other = secondMachine(shop);
    const call = inProcess(other);
    const [{ id: task, run }] = (await call("task list")).output;
    for (const line of [
      `resume ${run.root}`,
      `resume ${run.root} abort`,
      `job cancel ${run.root}`,
      `task discard shop ${task}`,
      `run --task shop/${task}`,
      `board cancel ${item.id}`,
      `board claim ${item.id} --by somebody`,
    ]) {
      expect(await call(line), line).toMatchObject({ error: { code: "elsewhere" } });
    }
    expect(await call("resume")).toMatchObject({ output: [] });
    expect(await call("board claim --by somebody")).toMatchObject({ error: { code: "none-ready" } });
    expect(JSON.stringify(await call("doctor"))).not.toContain("interrupted");
    expect([(await call("gc")).status, running.child.exitCode, shop.turns("coder")]).toEqual([0, null, 1]);

    running.child.kill("SIGINT");
    await running.finished;
    hide(shop);
    await call(["project", "configure", "shop", "--local", "--repository", other.repo.path]);
    expect(await other.json("resume", run.root, "--take-over")).toMatchObject({
      outcome: "ready",
      worktree: expect.stringContaining(other.home),
    });
    expect(await call(`job cancel ${item.id} --take-over`)).toMatchObject({ status: 0 });
  },
);

test("a moved Desk is the same machine and a copy is another, which cannot reach the first one's panes", () => {
  const { root } = scratch();
  const [desk, moved, copy] = ["desk", "moved", "copy"].map((name) => new Store(join(root, name)));
  const address = "driver.a@shop";
  const bind = (pane) => (seat) => bindSeat(seat, { pane }, "tmux");
  createSeat(desk, { address, role: "driver", project: "shop", worktree: "/a", branch: "a" });
  updateSeat(desk, address, bind("%1"));
  const id = machineId(desk);

  renameSync(desk.root, moved.root);
  expect([machineId(moved), wakesByHost(readSeat(moved, address))]).toEqual([id, true]);

  cpSync(moved.root, copy.root, { recursive: true });
  const seat = updateSeat(copy, address, (each) => ({ ...each, purpose: "Edited" }));
  expect(machineId(copy)).not.toBe(id);
  expect([wakesByHost(seat), openPane(copy, seat, {})]).toEqual([false, undefined]);

  const carryBack = () => cpSync(copy.path("work"), moved.path("work"), { recursive: true });
  carryBack();
  expect(readSeat(moved, address)).toMatchObject({
    purpose: "Edited",
    runtime: { addresses: { tmux: "%1" } },
  });
  updateSeat(copy, address, bind("%2"));
  carryBack();
  expect([copy, moved].map((each) => wakesByHost(readSeat(each, address)))).toEqual([true, false]);
});

test.each([
  ["/a/shop", "/b/code"],
  ["/a/shop/.trees/x", "/b/trees/x"],
  ["/a/shop/..x", "/b/code/..x"],
])("%s is %s here, and back", (recorded, here) => {
  const map = new PathMap(
    { repository: "/a/shop", worktree_root: "/a/shop/.trees" },
    { repository: "/b/code", worktree_root: "/b/trees" },
  );
  expect([map.here(recorded), map.recorded(here)]).toEqual([here, recorded]);
});
