import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { projectFiles } from "./project-files.ts";
import { shellWord } from "./shell-text.ts";
import { withoutWatching } from "./watch-mode.ts";

function once(scripts, command = "npm test", others = {}) {
  const files = { "package.json": JSON.stringify({ scripts, workspaces: ["web"] }), ...others };
  return withoutWatching(
    command,
    projectFiles(Object.keys(files), async (path) => files[path]),
  );
}

test.each([
  ["jest --watch", "jest"],
  ["TZ=UTC jest --watchAll --ci && eslint . 2>&1", "TZ=UTC jest --ci && eslint . 2>&1"],
  [
    "node --expose-gc node_modules/jest/bin/jest.js --watch",
    "node --expose-gc node_modules/jest/bin/jest.js",
  ],
  ["vitest watch src", "vitest run src"],
  ["npx vitest --watch", "npx vitest"],
  [`nyc mocha -w "test/a b/*.js"`, `nyc mocha "test/a b/*.js"`],
  ["node --test --watch", "node --test"],
  ["karma start --no-single-run", "karma start --single-run"],
  ["ng test", "ng test --watch=false"],
])("%s runs as %s", async (script, expected) => {
  expect(await once({ test: script })).toBe(`npm exec -c ${shellWord(expected)}`);
});

test.each([
  "vitest",
  "jest -w 2",
  "jest --watch=false",
  "karma start --single-run",
  "npm test",
  "echo jest --watch",
])("%s is left as it is", async (script) => expect(await once({ test: script })).toBe("npm test"));

test("watching is found through other scripts, members and settings, and nothing else is lost", async () => {
  const scripts = { pretest: "tsc", test: "npm run unit -- --watch", unit: "jest" };
  expect(await once(scripts)).toBe("( npm exec -c tsc && npm exec -c 'npm exec -c jest' )");
  expect(await once({ test: "run-s t:*", "t:a": "tsc", "t:b": "ava -w" })).toBe(
    "npm exec -c '( npm run t:a && npm exec -c ava )'",
  );
  expect(await once({ test: "mocha" }, "npm t", { ".mocharc.yml": "watch: true" })).toContain(
    "mocha --no-watch",
  );

  const web = { "web/package.json": '{"scripts":{"test":"jest --watch"}}' };
  expect(await once({}, "pnpm -r test", web)).toBe("(cd ./web && pnpm exec sh -c jest)");
  expect(await once({}, "cd web && yarn test", web)).toBe("cd web && yarn exec -- sh -c jest");
});

test("a script that does not watch is never touched, and a quoted one reaches the shell whole", async () => {
  const pieces = [
    "jest",
    " ",
    "'",
    '"',
    "\\",
    "&&",
    "(",
    ")",
    "cd web",
    "npm test",
    "\n",
    "$&",
    "run-s",
    "*",
  ];
  const scripts = fc.array(fc.constantFrom(...pieces)).map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(scripts, async (script) => (await once({ test: script }, script)) === script),
    { seed: 1 },
  );
  const samples = fc.sample(scripts, { seed: 1, numRuns: 100 });
  const printed = execFileSync("sh", ["-c", `printf '%s\\0' ${samples.map(shellWord).join(" ")}`]);
  expect(String(printed).split("\0").slice(0, -1)).toEqual(samples);
});
