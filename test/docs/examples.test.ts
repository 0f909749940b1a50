import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { findPortfolio } from "../../src/desk/portfolio.ts";
import { findProject } from "../../src/desk/projects/project.ts";
import { parseSharedPolicy } from "../../src/desk/projects/shared-policy.ts";
import { readSeat } from "../../src/desk/seats/seat.ts";
import { readSettings } from "../../src/desk/settings.ts";
import { Store } from "../../src/store/store.ts";
import { scratch } from "../support/scratch.ts";
import { blocksOf, commandsOf, filesOf, isNotRun, TUTORIAL, WRITTEN_PAGES } from "./pages.ts";
import { reader } from "./reader.ts";
import { SCENES } from "./scenes.ts";

const SEAT = "address: main@shop\nrole: main\nproject: shop\nbranch: main\nworktree: /srv/shop\n";

/** A page shows only a part of these, so `rest` makes the record whole. */
const RECORDS = {
  "desk.yaml": { path: "desk.yaml", rest: "desk: team\n", read: readSettings },
  "models.yaml": { path: "models.yaml", rest: "", read: findPortfolio },
  "project.yaml": { path: "work/shop/project.yaml", rest: "", read: (desk) => findProject(desk, "shop") },
  "deskmoot.yaml": {
    path: "deskmoot.yaml",
    rest: "",
    read: (desk) => parseSharedPolicy("deskmoot.yaml", readFileSync(desk.path("deskmoot.yaml"), "utf8")),
  },
  "seat.yaml": {
    path: "work/shop/seats/main/seat.yaml",
    rest: SEAT,
    read: (desk) => readSeat(desk, "main@shop"),
  },
};

/** The tutorial starts from an empty home, and has a test of its own. */
const PAGES_WITH_COMMANDS = WRITTEN_PAGES.filter((page) => page !== TUTORIAL && commandsOf(page).length > 0);

test.for(PAGES_WITH_COMMANDS)("the commands of %s work in order", async (page) => {
  const you = reader();
  const { standIns = {}, before = {} } = (await SCENES[page]?.(you)) ?? {};
  const localized = (text) =>
    Object.entries(standIns).reduce((now, [shown, real]) => now.replaceAll(shown, real), text);

  const files = filesOf(page).filter(({ name }) => !RECORDS[name]);
  you.repo.write(Object.fromEntries(files.map(({ name, text }) => [name, localized(text)])));

  const commands = commandsOf(page);
  const cues = Object.keys(before).map((words) => {
    const command = commands.find(({ text }) => text.includes(words));
    expect(command, `a command with "${words}"`).toBeDefined();
    return { command, act: before[words] };
  });

  for (const command of commands) {
    await cues.find((cue) => cue.command === command)?.act();
    await you.type(localized(you.withPrintedIds(command.text)), command.status);
  }
});

test("a command that exits wrongly fails, also in a pipe or a variable, and so does an unprinted id", async () => {
  const you = reader();
  await expect(you.type("deskmoot task open shop none | cat")).rejects.toThrow("exits 1, not 0");
  await expect(you.type("id=$(deskmoot task lnad)")).rejects.toThrow("exits 2, not 0");
  await expect(you.type("true", 3)).rejects.toThrow("exits 0, not 3");
  expect(() => you.withPrintedIds("deskmoot resume run-4f1c2ab9")).toThrow("No command has printed");
});

test("no example escapes: each is run, is a record, is read by a command, or is marked", () => {
  const escaped = WRITTEN_PAGES.flatMap((page) => {
    const typed = commandsOf(page).map(({ text }) => text);
    const isCovered = ({ lang, meta, value }) => {
      if (meta) return meta in RECORDS || typed.some((text) => text.includes(meta));
      if (lang === "json") return JSON.parse(value);
      return lang === "sh" || lang === "console" || (lang !== "yaml" && !/^(\$ )?deskmoot /m.test(value));
    };
    return blocksOf(page)
      .filter((block) => !isNotRun(block) && !isCovered(block))
      .map(({ position }) => `${page}:${position.start.line}`);
  });

  expect(escaped).toEqual([]);
  expect(PAGES_WITH_COMMANDS).toEqual(expect.arrayContaining(Object.keys(SCENES)));
});

test("the Desk reads each record that a page shows", () => {
  const world = scratch();
  const shown = WRITTEN_PAGES.flatMap(filesOf).filter(({ name }) => RECORDS[name]);
  expect(shown.length).toBeGreaterThan(10);

  for (const { name, text } of shown) {
    const { path, rest, read } = RECORDS[name];
    world.write({ [`${world.desk}/${path}`]: rest + text });
    expect(Object.keys(read(new Store(world.desk))), text).toEqual(
      expect.arrayContaining(Object.keys(load(text))),
    );
  }
});
