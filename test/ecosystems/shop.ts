import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import which from "which";
import { scriptedShop } from "../features/run/scripted-shop.ts";
import { canConfine } from "../process/sandbox/modes.ts";

export const pinned = (path) => join(import.meta.dirname, "../../node_modules", path);
export const installed = (tool) => which.sync(tool, { nothrow: true });

/** A repository, and a PATH that also has `tools`, given by name and path. Objects among `files` become JSON. */
export function shopWith(files, tools = {}, env = {}) {
  const texts = Object.entries(files).map(([path, text]) => [
    path,
    typeof text === "string" ? text : JSON.stringify(text),
  ]);
  const shop = scriptedShop({
    files: { ".gitignore": "node_modules\ndist\n", ...Object.fromEntries(texts) },
  });
  if (canConfine) shop.confine({ write: [shop.root], read: [pinned("")] });
  for (const [name, path] of Object.entries(tools)) if (path) symlinkSync(path, join(shop.bin, name));

  const from = (folder, args) =>
    shop.json(args, { cwd: join(shop.repo.path, folder), env: { npm_config_offline: "true", ...env } });
  const deliver = (script, folder = "", ...flags) => {
    shop.next("coder", script);
    return from(folder, ["run", "Change it", "--rounds", "1", ...flags]);
  };

  /** The driver changes 41 in `file` to what the tests refuse, and then to the 42 that they want. */
  async function landsOnlyTheFix(file, folder = "") {
    const write = (value) => `sed s/41/${value}/ '${file}' > edited && mv edited '${file}'`;
    const broken = await deliver(write(40), folder, "--merge");
    expect(broken, broken.stderr).toMatchObject({ outcome: "failed", checks: expect.arrayContaining([RED]) });

    const fixed = await deliver(write(42), folder, "--merge");
    expect(fixed, fixed.stderr).toMatchObject({ outcome: "merged" });
    return fixed.checks.map(({ command }) => command);
  }
  return { ...shop, from, deliver, landsOnlyTheFix };
}

const RED = expect.objectContaining({ exit_status: expect.toSatisfy((status) => status !== 0) });
