import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS } from "../../../src/apps/cli/commands.ts";
import { JOB_RIGHTS } from "../../../src/commands/call/job-rights.ts";
import { CHECK, FIX, scriptedShop } from "../../features/run/scripted-shop.ts";
import { testInEachMode } from "./modes.ts";

const MAIN = "main@shop";
const CLIENT = {
  protocolVersion: "2025-06-18",
  capabilities: {},
  clientInfo: { name: "test", version: "1" },
};
const MCP_CALLS = [
  { id: 1, method: "initialize", params: CLIENT },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/call", params: { name: "board_list", arguments: {} } },
];

function shopWithProgram(mode?) {
  const shop = scriptedShop({ agents: ["coder", "critic", "oracle"] });
  shop.write({ "bin/deskmoot": `#!/bin/sh\nexec '${process.execPath}' '${shop.program()}' "$@"\n` });
  chmodSync(join(shop.bin, "deskmoot"), 0o755);
  mode?.enter(shop);

  /** A script that keeps each line's output and exit status under its name. */
  const probing = (lines) =>
    Object.entries(lines)
      .map(
        ([name, line]) =>
          `{ ${line}; } > ${shop.root}/out-${name} 2>&1; echo "exit $?" >> ${shop.root}/out-${name}`,
      )
      .join("\n");
  return { ...shop, probing, said: (name) => shop.read(`out-${name}`) };
}

testInEachMode("a job works as its seat, and can do no more", async (mode) => {
  const shop = shopWithProgram(mode);
  shop.write({ "home/.ssh/id": "private words\n" });
  shop.write({ calls: MCP_CALLS.map((call) => `${JSON.stringify({ jsonrpc: "2.0", ...call })}\n`).join("") });
  const task = "$(cat task)";
  const refused = {
    run: "deskmoot run Sneak --check true --merge",
    amend: `deskmoot task amend ${task} --done-when Nothing`,
    prove: `deskmoot task prove ${task} --item 1 --run 'touch ${shop.root}/ran'`,
    repo: "deskmoot agent ask oracle Hi --repo . </dev/null",
    actor: `deskmoot board add Forged --by ${MAIN}`,
    posing: `DESKMOOT_JOB= ATDD_WORKFLOW_SEAT=${MAIN} deskmoot checkpoint ${MAIN} --summary a --next b`,
    emptied: `env -i PATH="$PATH" deskmoot task land ${task} --root ${shop.desk}`,
  };
  const probes = shop.probing({
    task: `deskmoot task list --json | node -p '"shop/" + JSON.parse(fs.readFileSync(0))[0].id' > task`,
    checkpoint: 'echo Halfway | deskmoot checkpoint "$ATDD_WORKFLOW_SEAT" --summary - --next Finish',
    unnamed: "deskmoot task open",
    open: 'deskmoot open "$ATDD_WORKFLOW_SEAT"',
    thread: `deskmoot thread start --with "$ATDD_WORKFLOW_SEAT,${MAIN}" --subject Limit > thread`,
    post: "echo From a file > body; deskmoot post $(cat thread) --body-file body",
    key: "deskmoot post $(cat thread) --body-file ~/.ssh/id",
    handover: 'deskmoot handover "$ATDD_WORKFLOW_SEAT" --check --file ~/.ssh/id',
    board: "deskmoot board add Later --timeout 90s",
    note: "deskmoot workflow note release 'The limit is ten.'",
    ask: "echo piped | deskmoot agent ask oracle Which",
    detached: "deskmoot job logs $(deskmoot agent ask oracle Later --detach </dev/null) --follow",
    mcp: `{ cat ${shop.root}/calls; until grep -q '"id":2' ${shop.root}/out-mcp; do sleep 0.1; done; } | deskmoot mcp`,
    wait: "deskmoot inbox --wait --timeout 10ms",
    write: `touch ${shop.desk}/stray`,
    secret: "env",
    other: "deskmoot init $TMPDIR/other && deskmoot project init toy --root $TMPDIR/other",
    ...refused,
  });
  shop.next("coder", `${probes}\nrm task thread body; ${FIX}`);
  shop.next(
    "oracle",
    `touch ${shop.repo.path}/stray 2>/dev/null; echo "Ten, by $ORACLE_HOME"`,
    "echo Tomorrow",
  );
  Object.assign(shop.env, { ORACLE_HOME: "the book", SHOP_API_TOKEN: "made-up-0123456789" });

  const run = await shop.run("--workflow", "release", "--reviewer", "critic");
  expect(run).toMatchObject({ exit: 0 });
  for (const name of ["task", "checkpoint", "thread", "post", "board", "note", "ask", "other"]) {
    expect(shop.said(name), name).toMatch(/exit 0\n$/);
  }
  for (const name of Object.keys(refused))
    expect(shop.said(name), name).toMatch(/Job run-.* cannot .*exit 1\n$/s);
  expect(shop.said("wait")).toMatch(/No mail came.*exit 1\n$/s);
  expect(shop.said("detached")).toContain("Tomorrow");
  expect(shop.said("mcp")).toContain("Later");
  expect(shop.said("ask")).toContain("Ten, by the book");
  expect(shop.heard("oracle", 1)).toMatch(/Which\s+piped/);
  expect(shop.said("open")).toContain("Halfway");
  expect(shop.said("unnamed")).toMatch(new RegExp(`^Taking shop/${run.task}.*exit 0\n$`, "s"));
  expect((await shop.cli("board list --json")).json).toMatchObject([{ title: "Later" }]);

  const mail = (await shop.cli(`inbox ${MAIN}`)).stdout;
  expect(mail).toContain("From a file");
  const reached = {
    key: mail.includes("private words"),
    handover: !shop.said("handover").includes("does not exist"),
    desk: shop.exists(join(shop.desk, "stray")),
    checkout: shop.exists("shop/stray"),
    secret: shop.said("secret").includes("made-up-0123456789"),
  };
  expect(Object.entries(reached).filter(([, did]) => did === mode.confined)).toEqual([]);
});

testInEachMode(
  "a job gets its mail after its runner was killed, and nothing stays behind",
  async (mode) => {
    const shop = shopWithProgram(mode);
    const ready = `echo $ATDD_WORKFLOW_SEAT > ${shop.root}/seat; until [ -f ${shop.root}/go ]; do sleep 0.05; done`;
    const probes = shop.probing({ first: "deskmoot inbox --wait", second: "deskmoot inbox" });
    shop.next("coder", `${ready}\n${probes}\n${FIX}`);

    const runner = shop.start(["run", "Fix the limit", ...CHECK]);
    await shop.waitFor(() => shop.exists("seat") && shop.read("seat"));
    runner.child.kill("SIGKILL");
    await runner.finished;
    shop.write({ go: "" });

    const thread = await shop.cli(`thread start --with ${MAIN},${shop.read("seat").trim()} --subject Limit`);
    await shop.cli(`post ${thread.stdout.trim()} --from ${MAIN} --body 'Make it ten'`);
    await shop.waitFor(() => shop.exists("out-second") && shop.said("second").includes("exit"));
    expect(shop.said("first")).toMatch(/Make it ten.*exit 0/s);
    expect(shop.said("second")).toBe("No mail.\nexit 0\n");
    await shop.waitFor(() => shop.processes().length === 0);
  },
  { control: false },
);

test("with the sandbox off, setup and checks are refused too", async () => {
  const shop = shopWithProgram();
  const attempt = (name) => shop.probing({ [name]: `deskmoot project configure shop --root ${shop.desk}` });
  expect(await shop.run("--setup", attempt("setup"), "--check", attempt("check"))).toMatchObject({ exit: 0 });
  for (const name of ["setup", "check"])
    expect(shop.said(name)).toContain("cannot run deskmoot project configure");
});

test("the rights of a job name only commands and options that exist", async () => {
  for (const [name, { without = [], only }] of Object.entries(JOB_RIGHTS)) {
    const command = await COMMANDS.find((entry) => entry.name === name)?.load();
    expect(command, name).toBeDefined();
    expect(Object.keys(command.default.input)).toEqual(
      expect.arrayContaining([...without, only ?? []].flat()),
    );
  }
});
