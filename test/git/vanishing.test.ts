import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { findOrphans } from "../../src/engine/projects/clones.ts";
import { scratch } from "../support/scratch.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, existsSync: vi.fn(fs.existsSync) };
});

test("a worktree that another run removes, after whichever look at it, fails no command", async () => {
  const world = scratch();
  const shop = world.repository();
  const project = { project: "shop", repository: shop.path, worktree_root: join(world.root, "trees") };
  const path = join(project.worktree_root, "check");
  const look = vi.mocked(existsSync).getMockImplementation();

  let last = 0;
  for (let looks = 0; looks >= last; ) {
    last += 1;
    looks = 0;
    shop.git("worktree", "add", "--quiet", "--force", "--detach", path);
    vi.mocked(existsSync).mockImplementation((each) => {
      const isThere = look(each);
      if (String(each).startsWith(path) && ++looks === last) rmSync(path, { recursive: true });
      return isThere;
    });
    expect(await findOrphans(project), `removed after look ${last}`).toEqual([]);
  }
  expect(last).toBeGreaterThan(2);
});
