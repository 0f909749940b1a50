import { expect, test } from "vitest";
import { withSettingsOf } from "./manifest-settings.ts";

const context = { runsScript: (name) => /test/.test(name), hasFolder: (path) => !/gone/.test(path) };
const compose = (path, code, suite) => withSettingsOf(path, { code, suite }, context);
const pom = (xml) => `<project xmlns="a">${xml}</project>`;

// Each gives a manifest from its dependency and its setting.
const MANIFESTS = {
  "package.json": (dependency, setting) =>
    JSON.stringify({
      dependencies: { a: dependency },
      scripts: { test: setting, start: dependency },
      jest: { a: setting },
    }),
  "pyproject.toml": (dependency, setting) =>
    `[project]\ndependencies = ["${dependency}"]\n[project.entry-points.pytest11]\na = "${setting}"\n[tool.pytest]\naddopts = "${setting}"\n[tool.poetry]\na = "${dependency}"\n`,
  "setup.cfg": (dependency, setting) =>
    `[options]\ninstall_requires =\n  ${dependency}\n[tool:pytest]\naddopts = ${setting}\n`,
  "Cargo.toml": (dependency, setting) =>
    `[dependencies]\ntest = "${dependency}"\n[[bin]]\nname = "a"\npath = "${dependency}"\ntest = "${setting}"\n[[test]]\nname = "${setting}"\n`,
  "pom.xml": (dependency, setting) =>
    pom(
      `<properties><testng.version>${dependency}</testng.version><skipTests>${setting}</skipTests></properties><dependencies><a>${dependency}</a></dependencies><build><a>${setting}</a></build>`,
    ),
};

test.each(Object.entries(MANIFESTS))(
  "%s gets the new dependencies with the old settings",
  async (path, write) => {
    const old = write("old-dependency", "old-setting");
    const composed = await compose(path, write("new-dependency", "new-setting"), old);
    const expected = write("new-dependency", "old-setting");

    expect(composed.match(/(old|new)-\w+/g).sort()).toEqual(expected.match(/(old|new)-\w+/g).sort());
    // Where one side will do, it is kept as it was written.
    expect(await compose(path, expected, old)).toBe(expected);
    expect(await compose(path, write("old-dependency", "new-setting"), old)).toBe(old);
    expect(await compose(path, composed, expected)).toBe(composed);
  },
);

test.each([
  ["package.json", (members) => JSON.stringify({ workspaces: members })],
  ["Cargo.toml", (members) => `[workspace]\nmembers = ${JSON.stringify(members)}\n`],
  ["go.work", (members) => `go 1.22\nuse (\n${members.join("\n")}\n)\n`],
  [
    "pom.xml",
    (members) => pom(`<modules>${members.map((each) => `<module>${each}</module>`).join("")}</modules>`),
  ],
])("a member that %s drops is put back while its folder is there", async (path, write) => {
  expect(await compose(path, write(["fresh"]), write(["cart", "gone"]))).toMatch(/^(?!.*gone).*fresh.*cart/s);
  expect(await compose(path, write(["cart", "fresh"]), write(["cart", "gone"]))).toBe(
    write(["cart", "fresh"]),
  );
});

test("a new manifest loses its settings, and one that cannot be read is put back whole", async () => {
  expect(await compose("pyproject.toml", "[tool.pytest]\na = 1\n[tool.uv]\nb = 1.0\n", undefined)).toBe(
    "[tool.uv]\nb = 1.0\n",
  );
  expect(await compose("package.json", "{", "{}")).toBe("{}");
  expect(
    await compose(
      "package.json",
      '{"devDependencies":{"jest":"file:a"}}',
      '{"devDependencies":{"jest":"29"}}',
    ),
  ).toContain("29");
});
