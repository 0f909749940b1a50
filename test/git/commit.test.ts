import { expect, onTestFinished, test, vi } from "vitest";
import { worktreeGitDir } from "../../src/git/layout.ts";
import { beginMerge } from "../../src/git/merge.ts";
import { gitWorld } from "./world.ts";

const everHeld = (tree) => [...new Set(tree.git("log", "-m", "--format=", "--name-only").split("\n"))].sort();

test("loose work is committed without copied files or tool output, and with no identity set", async () => {
  const world = gitWorld({ "a.txt": "one\n", gone: "", "fixtures/node_modules/x": "" });
  world.repo.git("config", "--remove-section", "user");
  const tree = await world.writer();
  expect(await tree.save()).toEqual({ commit: world.base });

  tree.write({ "-né w*": "", gone: null, "fixtures/node_modules/y": "", ".env": "KEY", "out/x": "" });
  tree.write({ "gone/file": "", "lib/node_modules/x": "", "__pycache__/a.pyc": "" });
  tree.git("add", ".env");
  tree.write({ [`${await worktreeGitDir(tree.path)}/index.lock`]: "" });
  const saved = await tree.save({ leaveOut: [".env", "out/"], message: "#1 $(fix)" });

  expect(saved).toEqual({ commit: tree.git("rev-parse", "task") });
  expect(tree.git("log", "-1", "--format=%s, %an <%ae>")).toBe("#1 $(fix), Deskmoot <deskmoot@localhost>");
  expect(tree.git("-c", "core.quotePath=false", "ls-tree", "-r", "--name-only", "HEAD").split("\n")).toEqual([
    "-né w*",
    "a.txt",
    "fixtures/node_modules/x",
    "fixtures/node_modules/y",
    "gone/file",
  ]);
});

test("a hook runs with the given environment, and its refusal comes back with the work kept", async () => {
  const world = gitWorld();
  world.repo.write({ ".git/hooks/pre-commit": '#!/bin/sh\necho "lint: $WHY"\nexit 3\n' });
  const tree = await world.writer();
  tree.write({ "a.txt": "two\n" });

  expect(await tree.save({ env: { ...world.env, WHY: "no" } })).toEqual({
    commit: world.base,
    refusal: "lint: no",
  });
  const { commit } = await tree.save({ hooks: false });
  expect(tree.git("show", `${commit}:a.txt`)).toBe("two");
  expect(tree.git("log", "-1", "--format=%an")).toBe("Test");
});

test("an agent's commits that hold a copied file are folded, and earlier ones stay", async () => {
  const tree = await gitWorld().writer();
  const clean = tree.commit({ b: "" });
  tree.commit({ ".env": "KEY", c: "", "node_modules/x": "" });
  tree.commit({ d: "" });
  tree.write({ e: "" });

  expect(await tree.save({ leaveOut: [".env"] })).toEqual({ commit: tree.git("rev-parse", "task") });
  expect(everHeld(tree)).toEqual(["a.txt", "b", "c", "d", "e"]);
  expect(tree.git("rev-parse", "HEAD^")).toBe(clean);
  expect(tree.git("status", "--porcelain")).toBe("?? .env\n?? node_modules/");
});

test.each([
  ["a new branch", ["-b", "mine"]],
  ["an older commit", ["--detach", "HEAD^"]],
])("work done on %s ends on the branch, with what the branch had", async (_, where) => {
  const tree = await gitWorld().writer();
  tree.commit({ earlier: "" });
  tree.git("checkout", ...where);
  tree.commit({ committed: "", ".env": "KEY" });
  tree.write({ loose: "" });

  expect(await tree.save({ leaveOut: [".env"] })).toEqual({ commit: tree.git("rev-parse", "task") });
  expect(tree.git("branch", "--show-current")).toBe("task");
  expect(tree.git("ls-tree", "--name-only", "task").split("\n")).toEqual([
    "a.txt",
    "committed",
    "earlier",
    "loose",
  ]);
  expect(everHeld(tree)).not.toContain(".env");
});

test("a merge is concluded only once its markers are gone", async () => {
  const { repo, writer } = gitWorld();
  const tree = await writer();
  const ours = tree.commit({ "a.txt": "ours\n" });
  const theirs = repo.commit({ "a.txt": "theirs\n", "markers.md": "<<<<<<< an example\n" });

  expect(await beginMerge(tree.path, theirs)).toEqual(["a.txt"]);
  tree.git("add", "--all");
  expect(await beginMerge(tree.path, theirs)).toEqual(["a.txt"]);
  expect(await tree.save()).toEqual({ commit: ours, refusal: expect.stringContaining("remain in a.txt.") });

  tree.git("commit", "--no-edit");
  expect((await tree.save()).refusal).toContain("remain in a.txt.");
  tree.git("reset", "--hard", ours);
  await beginMerge(tree.path, theirs);

  tree.write({ "a.txt": "ours\n" });
  expect((await tree.save()).refusal).toBeUndefined();
  expect(tree.git("log", "-1", "--format=%P")).toBe(`${ours} ${theirs}`);
  expect(await beginMerge(tree.path, theirs)).toEqual([]);
  expect(tree.git("status", "--porcelain")).toBe("");
});

test("what a merge brings in stays, even when the merge has to be folded", async () => {
  const { repo, writer } = gitWorld();
  const tree = await writer();
  const ours = tree.commit({ b: "" });
  const theirs = repo.commit({ "fixtures/node_modules/x": "" });
  await beginMerge(tree.path, theirs);
  tree.commit({ ".env": "KEY" });

  await tree.save({ leaveOut: [".env"] });
  expect(tree.git("log", "-1", "--format=%P")).toBe(`${ours} ${theirs}`);
  expect(tree.git("ls-tree", "-r", "--name-only", "HEAD")).toBe("a.txt\nb\nfixtures/node_modules/x");
});

test("a nested repository is named, whether it is loose or the agent committed a link to it", async () => {
  const world = gitWorld();
  const tree = await world.writer();
  world.repository({ x: "" }, { name: "work trées/task/app" });

  expect(await tree.save()).toEqual({ commit: world.base, refusal: expect.stringContaining("app/.git") });
  tree.commit({});
  expect((await tree.save()).refusal).toContain("app/.git");
});

test("a signer that hangs is ended and named, and the next try signs the kept work", async () => {
  const world = gitWorld();
  world.write({ signer: `#!/bin/sh\n: > '${world.root}/asked'\nsleep 600\n` });
  world.repo.git("config", "commit.gpgsign", "true");
  world.repo.git("config", "gpg.program", `${world.root}/signer`);
  const tree = await world.writer();
  tree.write({ "a.txt": "two\n" });

  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const refused = expect(tree.save()).rejects.toMatchObject({ code: "signing" });
  await world.waitFor(() => world.exists("asked"));
  vi.advanceTimersByTime(20_000);
  await refused;
  await world.waitFor(() => world.processes().length === 0);
  expect(tree.git("status", "--porcelain")).toBe("M  a.txt");

  world.write({
    signer: "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho signature\n",
  });
  const { commit } = await tree.save();
  expect(tree.git("cat-file", "commit", commit)).toContain("gpgsig signature");
  expect(tree.git("rev-list", "task")).toBe(`${commit}\n${world.base}`);
});
