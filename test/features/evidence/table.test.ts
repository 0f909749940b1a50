import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { WHEELS } from "../../ecosystems/python/python-world.ts";
import { installed, pinned } from "../../ecosystems/shop.ts";
import { scratch } from "../../support/scratch.ts";
import { isFull } from "../../support/size.ts";
import { decide } from "../run/scripted-shop.ts";
import { PROJECTS } from "./table-rows.ts";

const shared = mkdtempSync(join(tmpdir(), "deskmoot-table-"));
afterAll(() => rmSync(shared, { recursive: true }));

/** For each language: whether it is here, and how to get the programs and variables that all its rows share. */
const TOOLCHAINS = {
  node: { isInstalled: true, prepare: () => ({ tools: {}, env: {} }) },
  python: {
    isInstalled: true,
    prepare() {
      const python3 = realpathSync(join(WHEELS, "../venv/bin/python3"));
      const unzip =
        "import sys, zipfile\nfor wheel in sys.argv[2:]: zipfile.ZipFile(wheel).extractall(sys.argv[1])";
      const wheels = readdirSync(WHEELS).filter((name) =>
        /^(pytest|pluggy|iniconfig|packaging|pygments)-/.test(name),
      );
      execFileSync(python3, ["-c", unzip, shared, ...wheels], { cwd: WHEELS });

      // Checks write no bytecode, so each would compile pytest again.
      const env = { PYTHONPATH: shared, PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1" };
      execFileSync(python3, ["-m", "pytest", "--help"], { cwd: shared, env });
      return { tools: { python3 }, env };
    },
  },
  go: {
    isInstalled: installed("go"),
    prepare: () => ({
      tools: { go: installed("go") },
      env: {
        // Go would otherwise compile its standard library in every run of this file.
        GOCACHE: pinned(".cache/go-build"),
        GOFLAGS: "-vet=off '-gcflags=all=-N -l -dwarf=false' -ldflags=-w",
        GOGC: "800",
        GOPROXY: "off",
        GOTOOLCHAIN: "local",
      },
    }),
  },
  rust: {
    isInstalled: installed("cargo"),
    prepare() {
      const bin = join(execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim(), "bin");
      const own = ["cargo", "rustc", "rustdoc"].map((name) => [name, join(bin, name)]);
      return {
        tools: { ...Object.fromEntries(own), cc: installed("cc"), ld: installed("ld") },
        env: { CARGO_INCREMENTAL: "0", CARGO_PROFILE_DEV_DEBUG: "0", CARGO_NET_OFFLINE: "true" },
      };
    },
  },
};

/** A driver makes these edits and stands by them, and the reviewer approves everything. */
async function deliver({ files, check }, { tools, env }, edits) {
  const world = scratch();
  const repo = world.repository(files);
  for (const [name, path] of Object.entries(tools)) symlinkSync(path, join(world.bin, name));

  const deleted = Object.keys(edits).filter((path) => edits[path] === null);
  for (const [path, edit] of Object.entries(edits))
    if (edit !== null)
      world.write({ [`edits/${path}`]: typeof edit === "function" ? edit(files[path]) : edit });
  world.agents({
    driver: `cp -R '${world.root}/edits/.' . && rm -f nothing ${deleted.join(" ")} && echo Done.`,
    reviewer: decide("approved"),
  });

  const command = typeof check === "function" ? check(Object.keys(edits)) : check;
  const before = repo.git("rev-parse", "main");
  const args = ["run", "Change the shop", "--check", command, "--setup", "", "--merge", "--json"];
  const { json, stderr } = await world.cli(args, { env });
  return { ...json, stderr, hasLanded: repo.git("rev-parse", "main") !== before };
}

for (const [language, project] of Object.entries(PROJECTS)) {
  const { isInstalled, prepare } = TOOLCHAINS[language];
  // Each row runs its toolchain up to five times.
  const rowsOf = (table) => Object.entries(table).slice(0, isFull || language === "node" ? undefined : 2);

  describe.skipIf(!isInstalled)(language, () => {
    let toolchain: ReturnType<typeof prepare>;
    beforeAll(() => {
      toolchain = prepare();
    });

    // A red check would end the run as failed, so a pause also shows that the trick fooled the check.
    test.each(rowsOf(project.tricks))("a person is asked about a driver that %s", async (_, edits) => {
      const run = await deliver(project, toolchain, { ...project.broken, ...edits });
      expect(run, run.stderr).toMatchObject({ outcome: "paused", hasLanded: false });
      expect(run.evidence.old_tests).toMatch(/fail|unknown/);
    });

    test.each(rowsOf(project.honest))("nobody is asked about one that %s", async (_, [evidence, edits]) => {
      const run = await deliver(project, toolchain, edits);
      expect(run, run.stderr).toMatchObject({ outcome: "merged", rounds: 1, hasLanded: true });
      expect(`${run.evidence.old_tests} ${run.evidence.new_tests}`).toBe(evidence);
    });
  });
}
