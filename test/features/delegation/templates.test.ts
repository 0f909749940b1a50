import { dump, load } from "js-yaml";
import { expect, test } from "vitest";
import { BUILT_IN_TEMPLATES } from "../../../src/desk/templates/templates.ts";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";

const lines = (...words) => `${words.join("\n\n")}\n`;

function editRecord(world, id, change) {
  const file = `${world.desk}/templates/${id}.yaml`;
  world.write({ [file]: `# Ours.\n${dump({ ...load(world.read(file)), ...change })}` });
}

test("a built-in template works uninstalled, and a newer one reaches the Desk's copy", async () => {
  const world = scratch();
  const call = inProcess(world);
  const { text } = BUILT_IN_TEMPLATES.verifier;

  expect((await call("agent template list")).output.map(({ id }) => id)).toEqual(
    Object.keys(BUILT_IN_TEMPLATES).sort(),
  );
  expect((await world.cli("agent template show verifier")).stdout.trim()).toBe(text.trim());
  expect((await call("agent template show verifer")).error.hint).toBe("Did you mean verifier?");
  expect((await call("agent template show constructor")).error.code).toBe("not-found");
  expect(world.exists(world.desk)).toBe(false);

  expect((await call("agent template update verifier")).output.change).toBe("installed");
  expect((await call("agent template update verifier")).output.change).toBe("unchanged");
  editRecord(world, "verifier", { text: "Older.\n", base: "Older.\n" });
  const { output } = await call("agent template update verifier");
  expect([output.change, output.text.trim()]).toEqual(["updated", text.trim()]);
});

test("update merges the source with a person's edits, and keeps those where the two clash", async () => {
  const world = scratch();
  const call = inProcess(world);
  const publish = (text) => world.write({ "home/house.md": text });
  const update = async () => (await call("agent template update house")).output;

  publish(`\uFEFF${lines("a", "b", "c").replaceAll("\n", "\r\n")}`);
  expect((await call("agent template add house --file house.md")).output.text).toBe(lines("a", "b", "c"));
  editRecord(world, "house", { text: lines("mine", "b", "c") });
  expect(await update()).toMatchObject({ change: "unchanged", edited: true, text: lines("mine", "b", "c") });

  publish(lines("a", "b", "C"));
  expect(await update()).toMatchObject({ change: "merged", text: lines("mine", "b", "C") });

  publish(lines("theirs", "b", "C", "d"));
  expect((await world.cli("agent template update house")).stdout).toContain("Kept your edits of house");
  expect((await call("agent template show house")).output.text).toBe(lines("mine", "b", "C", "d"));
  expect((await call("agent template show house --source")).output.text).toContain("theirs");
  expect(world.read(`${world.desk}/templates/house.yaml`)).toContain("# Ours.");

  expect((await call("agent template add house --file house.md")).error.code).toBe("exists");
});

test("a template written in the Desk is kept, and a file that is no template is refused", async () => {
  const world = scratch();
  const call = inProcess(world);
  await call("init");
  world.write({ "home/empty.md": "\n", "home/huge.md": "x".repeat(300_000), "home/good.md": "Be brief.\n" });

  const refusals = { empty: "bad-template", huge: "too-large", absent: "not-found" };
  for (const [name, code] of Object.entries(refusals)) {
    expect((await call(`agent template add x --file ${name}.md`)).error.code).toBe(code);
  }
  expect((await call("agent template add ../x --file good.md")).error.code).toBe("bad-name");

  for (const id of ["verifier", "own"]) {
    world.write({ [`${world.desk}/templates/${id}.yaml`]: "schema: deskmoot/template/v1\ntext: Mine.\n" });
  }
  expect((await call("agent template update verifier")).output).toMatchObject({
    change: "kept",
    text: "Mine.",
  });
  expect((await call("agent template update own")).error.code).toBe("no-source");
});
