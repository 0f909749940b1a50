import { realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../../test/support/scratch.ts";
import { copyFiles, findNamedFiles } from "./copy.ts";

function shop(untracked) {
  const world = scratch();
  const repository = world.repository({ "web/index.js": "", ".gitignore": ".env\nnode_modules\n" });
  const tree = world.checkout("tree");
  repository.git("worktree", "add", "--detach", tree.path);
  repository.write(untracked);

  const site = (copy) => ({ repository: repository.path, checkout: repository.path, copy });
  const find = async (...copy) => (await findNamedFiles({ notice() {} }, site(copy), tree.path)).sort();
  return {
    repository,
    tree,
    find,
    copy: async (...copy) => copyFiles(site(copy), await find(...copy), tree.path),
  };
}

test("a pattern means what it does in protect, and enters only the dependency folders that it names", async () => {
  const { find } = shop({
    ".env": "",
    "web/.env": "",
    "keys/a/.env": "",
    "keys/b": "",
    "node_modules/x/.env": "",
  });

  expect(await find("**/.env")).toEqual([".env", "keys/a/.env", "web/.env"]);
  expect(await find(".env")).toEqual(await find("**/.env"));
  expect(await find("/.env", "keys", "!keys/a")).toEqual([".env", "keys/b"]);
  expect(await find("node_modules/*/.env")).toEqual(["node_modules/x/.env"]);
});

test("no copied link or script leads back to the checkout", async () => {
  const { repository, tree, copy } = shop({ "keys/real": "secret" });
  repository.write({ "node_modules/.bin/web": `#!/bin/sh\n${repository.path}/web/index.js` });
  symlinkSync(join(repository.path, "web"), join(repository.path, "node_modules/web"));
  symlinkSync("keys/real", join(repository.path, ".env"));

  await copy("node_modules", ".env");
  const leadsTo = (path) => realpathSync(join(tree.path, path));
  expect([leadsTo("node_modules/web"), leadsTo(".env")]).toEqual([`${tree.path}/web`, `${tree.path}/.env`]);
  expect([tree.read(".env"), tree.read("node_modules/.bin/web")]).toEqual([
    "secret",
    `#!/bin/sh\n${tree.path}/web/index.js`,
  ]);
});
