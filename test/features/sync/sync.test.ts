import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isSyncedPath } from "../../../src/features/sync/commit.ts";
import { tryLock } from "../../../src/store/lock.ts";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";
import { privateTmux } from "../../support/tmux.ts";

const TASK = "work/shop/tasks/cart.yaml";

/** A Desk with its own repository. `run` must succeed; `call` gives whatever came of it. */
async function machine(world, name) {
  const root = join(world.root, name, "desk");
  const env = { ...world.env, ATDD_WORKFLOW_ROOT: root };
  const call = inProcess({ ...world, env });
  const run = async (line) => {
    const { output, error } = await call(line);
    expect(error).toBeUndefined();
    return output;
  };
  const sync = async () => (await run("sync"))[0];
  return { ...world.checkout(root), call, run, sync, start: (line) => world.start(line, { env }) };
}

/** Two machines that share a project, two seats, a task and a thread through a bare remote. */
async function team(world = scratch()) {
  const remote = join(world.root, "remote.git");
  const top = world.checkout(".");
  top.git("init", "--quiet", "--bare", "--initial-branch=main", remote);
  world.write({ "home/.gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n" });

  const a = await machine(world, "a");
  await a.run("init --git");
  a.git("remote", "add", "origin", remote);
  await a.run("project init shop");
  for (const name of ["one", "two"]) {
    const seat = `schema: atdd-workflow/seat/v2\naddress: driver.${name}@shop\nrole: driver\nproject: shop\nworktree: /nowhere\nbranch: ${name}\n`;
    a.write({ [`work/shop/seats/driver.${name}/seat.yaml`]: seat });
  }
  await a.run("task add shop cart --title Cart --coordinator driver.one@shop --done-when Adds");
  const thread = await a.run("thread start --with operator@desk,driver.two@shop --subject Cart");
  expect(await a.sync()).toMatchObject({ remote: "origin", branch: "main", received: 0 });

  top.git("clone", "--quiet", remote, "b/desk");
  const b = await machine(world, "b");
  const post = (from, body) =>
    from.run(`post ${thread.id} --from operator@desk --to driver.two@shop --body ${body}`);
  return { world, a, b, post, remote: world.checkout(remote) };
}

function edit(desk, from, to) {
  expect(desk.read(TASK)).toContain(from);
  desk.write({ [TASK]: desk.read(TASK).replace(from, to) });
}

function expectLevel(remote, ...desks) {
  for (const desk of desks) {
    expect(desk.git("rev-parse", "HEAD")).toBe(remote.git("rev-parse", "main"));
    expect(desk.git("status", "--porcelain")).toBe("");
  }
}

const inbox = async (desk) => JSON.stringify(await desk.run("inbox driver.two@shop"));

test("only the Desk's shared files travel", () => {
  const local = [
    ".deskmoot/x",
    ".DeskMoot/x",
    "a/.git/config",
    ".g\u200cit/x",
    "../x",
    "/x",
    "work/.1.a.tmp",
  ];
  expect([...local, ".atdd-flow/pi-inbox/a", ".atdd-flow/PI-runtime"].filter(isSyncedPath)).toEqual([]);
  expect([TASK, ".gitignore", ".atdd-flow/linear-mirror/a.yaml"].every(isSyncedPath)).toBe(true);
});

test("a Desk that cannot be synced is told why", async () => {
  const world = scratch();
  const desk = await machine(world, "a");
  const refusal = async (of = desk) => (await of.call("sync")).error?.code;

  await desk.run("init");
  expect(await refusal()).toBe("no-repository");
  await desk.run("init --git");
  expect(await refusal()).toBe("no-remote");

  const shop = world.repository({ "index.js": "" });
  desk.git("remote", "add", "origin", shop.path);
  expect(await refusal()).toBe("not-a-desk");
  expect(desk.exists("index.js")).toBe(false);

  const inside = await machine(world, "shop");
  await inside.run("init");
  expect(await refusal(inside)).toBe("desk-in-repository");
});

test("fields and mail of both sides are kept, a conflict keeps its loser, and log tells the story", async () => {
  const { a, b, post, remote } = await team();
  edit(a, "title: Cart", "title: Basket");
  edit(b, "Adds", "Sums");
  await post(a, "from-a");
  await post(b, "from-b");
  for (const desk of [a, b, a]) expect((await desk.sync()).conflicts).toEqual([]);

  expectLevel(remote, a, b);
  expect(a.read(TASK)).toMatch(/Basket.*Sums/s);
  for (const desk of [a, b])
    expect((await inbox(desk)).match(/from-[ab]/g)?.sort()).toEqual(["from-a", "from-b"]);
  expect(await b.sync()).toMatchObject({ received: 0, sent: 0 });

  const { commits } = await a.run("log shop/cart");
  expect(commits).toHaveLength(4);
  expect(commits[0].changes).toEqual([{ file: TASK, diff: expect.stringContaining("+title: Basket") }]);
  expect((await a.start("log shop/cart --limit 3").finished).stdout).toMatch(
    /-title: Cart\n\s*\+title: Basket/,
  );
  expect((await a.run("log driver.one@shop")).commits).toHaveLength(1);
  expect((await a.call("log ../b")).error.code).toBe("not-found");

  await a.run("task assign shop cart --assignee driver.one@shop --by driver.one@shop");
  await b.run("task assign shop cart --assignee driver.two@shop --by driver.one@shop");
  await a.sync();
  expect((await b.sync()).conflicts).toEqual([TASK]);
  await a.sync();
  expectLevel(remote, a, b);
  expect(readdirSync(join(a.path, "conflicts"))).toHaveLength(1);
  expect(await inbox(a)).toContain("conflict");
});

test("changes that clash only together: a cycle is a conflict, and a second spelling is refused", async () => {
  const { world, a, b, remote } = await team();
  const add = (id) => `task add shop ${id} --title ${id} --coordinator driver.one@shop --done-when Works`;
  await a.run(["project", "configure", "shop", "--repository", world.repository().path]);
  await a.run(add("pay"));
  for (const desk of [a, b]) await desk.sync();
  expect(b.read("work/shop/project.yaml")).toContain("root_commit");

  await a.run("task amend shop cart --depends-on pay");
  await b.run("task amend shop pay --depends-on cart");
  await a.run(add("tax"));
  await b.run(add("Tax"));
  await a.sync();
  expect((await b.call("sync")).error.code).toBe("name-taken");

  b.git("mv", "work/shop/tasks/Tax.yaml", "work/shop/tasks/duty.yaml");
  b.commit({}, "Rename");
  expect((await b.sync()).conflicts).toEqual(["work/shop/tasks/pay.yaml"]);
  expect((await a.sync()).conflicts).toEqual([]);
  expect(await a.run("conflict list")).toMatchObject([
    { reason: expect.stringContaining("shop/pay → shop/cart") },
  ]);
  expectLevel(remote, a, b);
});

test("a Desk that began apart, on a branch of another name, joins with all it has", async () => {
  const { world, a, post, remote } = await team();
  const c = await machine(world, "c");
  await c.run("init --git");
  c.git("branch", "--move", "master");
  c.git("remote", "add", "origin", remote.path);
  await c.run("project init blog");
  await post(a, "welcome");
  a.commit({ "logo.bin": Buffer.from([0xff, 0, 0xfe]), "tidy.sh": "#!/bin/sh\n" });

  for (const desk of [a, c, a]) await desk.sync();
  expectLevel(remote, a, c);
  expect([a.exists("work/blog/project.yaml"), c.exists(TASK)]).toEqual([true, true]);
  expect(await inbox(c)).toContain("welcome");
});

test("a machine's own files never leave it, and nothing that arrives is written outside the records", async () => {
  const { world, a, b, post, remote } = await team();
  await post(a, "queued");
  a.write({ ".gitignore": "" });
  await a.sync();
  a.commit({ ".deskmoot/secret.log": "private" }, "Add everything by hand");
  a.commit({ "README.md": "Ours.\n" });
  await a.sync();
  expect(remote.git("log", "--name-only", "--format=", "main")).not.toMatch(/\.deskmoot|pi-inbox/);
  expect([a.read(".deskmoot/secret.log"), remote.git("show", "main:README.md")]).toEqual([
    "private",
    "Ours.",
  ]);

  const outside = join(world.root, "outside");
  mkdirSync(outside);
  world.checkout(".").git("clone", "--quiet", remote.path, "plain");
  const plain = world.checkout("plain");
  symlinkSync(outside, join(plain.path, "memory"));
  plain.commit({ ".deskmoot/machine": "other", "templates/a.md": "Text.\n" });
  plain.git("push", "--quiet");
  symlinkSync(outside, join(b.path, "templates"));
  b.write({ ".deskmoot/machine": "mine" });

  expect((await b.sync()).skipped).toEqual([".deskmoot/machine", "memory", "templates/a.md"]);
  expect([b.read(".deskmoot/machine"), b.exists("memory"), readdirSync(outside)]).toEqual([
    "mine",
    false,
    [],
  ]);
  await b.sync();
  expect(remote.git("show", "main:templates/a.md")).toBe("Text.");
});

test("an overtaken push is repeated, and a refused one leaves all for the next sync", async () => {
  const { a, b, post, remote } = await team();
  b.commit({ "memory/b.md": "B\n" });
  a.write({
    ".git/hooks/pre-push": `#!/bin/sh\nrm "$0"; unset GIT_DIR; git -C ${b.path} push --quiet\n`,
    "memory/a.md": "A\n",
  });
  expect(await a.sync()).toMatchObject({ received: 1, sent: 1 });

  remote.write({ "hooks/pre-receive": "#!/bin/sh\nexit 1\n" });
  await post(a, "again");
  expect((await a.call("sync")).error.code).toBe("push-failed");
  remote.write({ "hooks/pre-receive": null });
  for (const desk of [a, b]) await desk.sync();
  expectLevel(remote, a, b);
  expect(await inbox(b)).toContain("again");
});

test.for(["goes on", "is killed"])("a write amid a sync that %s is kept", async (fate) => {
  const { world, a, b, post, remote } = await team();
  edit(a, "title: Cart", "title: Basket");
  a.write({ "memory/note.md": "first\n" });
  await post(a, "during");
  await a.sync();

  const lock = tryLock(join(b.path, ".deskmoot/locks/records", `${TASK}.lock`));
  const live = b.start("sync");
  await world.waitFor(() => b.read(".deskmoot/sync/written").includes("note.md"));
  edit(b, "Adds", "Sums");
  b.write({ "memory/note.md": "second\n" });
  if (fate === "is killed") {
    live.child.kill("SIGKILL");
    await live.finished;
    b.commit({}, "As a finished run does");
    // As a Git leaves them that is killed too.
    b.write({
      ".git/index.lock": "",
      ".git/refs/heads/main.lock": "",
      ".git/refs/remotes/origin/main.lock": "",
    });
  }
  lock?.release();
  await live.finished;

  for (const desk of [b, a]) await desk.sync();
  expectLevel(remote, a, b);
  expect(a.read(TASK)).toMatch(/Basket.*Sums/s);
  expect([a.read("memory/note.md"), existsSync(join(a.path, "conflicts"))]).toEqual(["second\n", false]);
  expect(await inbox(b)).toContain("during");
});

test("a watch outlasts an outage, tells of it once, and wakes the seat whose mail arrives", async () => {
  const world = scratch();
  const tmux = privateTmux(world);
  const { a, b, post, remote } = await team(world);
  const pane = tmux.pane(["tee", "heard"]);
  const env = { ...tmux.inside(pane), ATDD_WORKFLOW_ROOT: b.path };
  expect((await world.cli("attach driver.two@shop", { env })).stdout).toContain("wake:host");

  b.git("remote", "set-url", "origin", join(world.root, "gone.git"));
  const watch = b.start("sync --watch --interval 200ms");
  let printed = "";
  for (const stream of [watch.child.stdout, watch.child.stderr])
    stream.on("data", (text) => (printed += text));
  await world.waitFor(() => printed.includes("goes on trying"));

  await post(a, "later");
  await a.sync();
  b.git("remote", "set-url", "origin", remote.path);
  await tmux.shows(pane, "New Deskmoot message from operator@desk to driver.two@shop");
  expect(await inbox(b)).toContain("later");

  await world.waitFor(() => printed.includes("received"));
  watch.child.kill("SIGINT");
  await watch.finished;
  expect(printed.match(/goes on trying/g)).toHaveLength(1);
  await a.sync();
  expectLevel(remote, a, b);
});

test("conflict markers that one machine left in a record neither leave it nor arrive", async () => {
  const { a, b, remote } = await team();
  const sound = a.read(TASK);
  const marked = (name) => `<<<<<<< HEAD\n${sound}=======\n>>>>>>> ${name}\n`;

  a.write({ [TASK]: marked("saved") });
  expect(await a.sync()).toMatchObject({ conflicts: [TASK] });
  expect([a.read(TASK), remote.git("show", `main:${TASK}`)]).toEqual([sound, sound.trim()]);
  expect(remote.git("grep", "-l", ">>> saved", "main")).toContain("conflicts/");

  a.write({ [TASK]: marked("pushed") });
  a.git("commit", "--quiet", "--all", "--message", "By hand");
  a.git("push", "--quiet", "origin", "main");
  expect(await b.sync()).toMatchObject({ conflicts: [TASK] });
  await a.sync();
  expect([a.read(TASK), b.read(TASK)]).toEqual([sound, sound]);
  expectLevel(remote, a, b);
});
