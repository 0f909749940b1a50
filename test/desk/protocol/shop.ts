import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { CORE_SCHEMA, load } from "js-yaml";
import { expect } from "vitest";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";

export const MAIN = "main@shop";
export const CART = "driver.cart@shop";

/** The text of every file under `folder`, but for Git's own and this machine's locks and indexes. */
export function filesIn(folder) {
  if (!existsSync(folder)) return {};

  const names = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((name) => !/(^|\/)\.(git|deskmoot)\//.test(name));
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

/** A scratch world with short ways to call commands in this process and to read what they wrote. */
export function deskWorld() {
  const world = scratch();
  const call = inProcess(world);
  const record = (file) => load(world.read(join(world.desk, file)), { schema: CORE_SCHEMA });

  async function must(line) {
    const result = await call(line);
    expect(result, String(line)).toEqual({ status: 0, output: result.output });
    return result.output;
  }

  /** The command says no, on purpose, and changes no file. */
  async function refused(line) {
    const before = filesIn(world.desk);
    const { status, error } = await call(line);
    const shown = String(line).slice(0, 200);

    expect(status, shown).not.toBe(0);
    expect(error.code, `${shown}: ${error.message}`).not.toMatch(/^(internal|system)$/);
    expect(filesIn(world.desk), shown).toEqual(before);
    return error;
  }

  /** What `doctor` finds unsound. That no agent is installed says nothing of the Desk. */
  async function faults() {
    const { findings } = await call("doctor").then(({ output }) => output);
    return findings
      .filter(({ level, area }) => level === "fault" && area !== "Agents")
      .map(({ message }) => message);
  }

  return {
    ...world,
    call,
    must,
    refused,
    faults,
    record,
    task: (id) => record(`work/shop/tasks/${id}.yaml`),
  };
}

/** Project shop on a real repository, with its main seat and the driver `cart`. */
export async function shop() {
  const world = deskWorld();
  const checkout = world.repository();
  const worktrees = join(world.root, "worktrees");

  await world.must("init");
  world.agents({ echo: "cat" });
  await world.must("project init shop");
  await world.must(`project configure shop --repository ${checkout.path} --worktree-root ${worktrees}`);
  await world.must("spawn shop main main");
  await world.must("spawn shop driver cart");

  const addTask = (id, more = "") =>
    world.must(`task add shop ${id} --title 'Do ${id}' --coordinator ${MAIN} --done-when 'It works' ${more}`);
  return { ...world, primary: checkout, worktrees, addTask };
}

export function handoverText(address, id, supersedes = "none", remark = "Nothing to add.") {
  return [
    `HANDOVER ${address} | 2026-03-02T10:00Z | handover-id ${id} | supersedes ${supersedes}`,
    "Runtime: tmux | work:1 | model example/large | context 80%",
    "1. SEAT, AUTHORITY, TOOLKIT AND HAZARDS",
    remark,
    "2. OPEN WORK AND IN-FLIGHT OPERATIONS",
    "Criterion 1 is open.",
    "3. DEPENDENCIES",
    "None.",
    "4. RESUME PROCEDURE AND NEXT ACTIONS",
    "Run the tests.",
    "",
  ].join("\n");
}
