import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { decide } from "../../features/run/scripted-shop.ts";
import { privateTmux } from "../../support/tmux.ts";
import { standInGitHub } from "../github/stand-in/github.ts";
import { linearError } from "../linear/stand-in.ts";
import { COORDINATOR, exampleApp, TASK } from "./example-app.ts";

const WITNESSES = [
  ...["ask", "implement", "review", "setup", "check", "stage", "notify"],
  ...["pre-commit", "pre-push", "pane", "here"],
];

test("no service's key reaches a file, the Desk's history, the output or a program that is started", async () => {
  const app = await exampleApp();
  const { ok, exits, jev, linear, root, desk } = app;
  const github = await standInGitHub(app, app.repo);
  const tmux = privateTmux(app);
  github.token = "ghp_markerOfGitHub0123456789";
  Object.assign(app.env, { GH_TOKEN: github.token, GITHUB_TOKEN: github.token, TYPESAFE_LOG_LEVEL: "debug" });
  Object.assign(app.env, { DESKMOOT_DEBUG: "1", BYSTANDER: "seen" });
  const keys = [jev.key, linear.key, github.token];

  // Every program that Deskmoot starts leaves its environment in a file, and most print it too.
  const witness = (name) => `env >> ${root}/seen/${name}; env >&2`;
  const append = (file, text) => app.write({ [join(desk, file)]: app.read(join(desk, file)) + text });
  const agent = `${witness("$DESKMOOT_ACTION")}
    case $DESKMOOT_ACTION in review) ${decide("approved")};; implement) echo $$ > work.txt;; *) env;; esac`;
  app.write({ "seen/.keep": "" });
  app.agents({ big: agent, small: agent });
  for (const hook of ["pre-commit", "pre-push"]) app.script(`hooks/${hook}`, witness(hook));
  append("desk.yaml", `notify: "${witness("notify")}"\n`);
  append(
    "work/example-app/project.yaml",
    `setup: "${witness("setup")}"\ncheck: "${witness("check")}"\ngithub: { api_url: "${github.url}" }\n`,
  );
  await app.submit();
  app.repo.git("config", "core.hooksPath", `${root}/hooks`);

  // Each service works once, and fails once with the key in its answer.
  const refusals = { status: 401, body: { error: { message: `Bad key ${jev.key}` } } };
  const lines = [
    "scout --goal Retries --path src/payment/retry.ts",
    `focus-check ${TASK} --action 'Add a service'`,
    `behavioral-review launch ${TASK} ${COORDINATOR}`,
  ];
  for (const line of lines) {
    await ok(line);
    jev.fail(refusals);
    await ok(`${line} --json`);
  }

  const mirror = `linear mirror task ${TASK} ${linear.apply}`;
  linear.once("issueCreate", () => linearError("invalid input", `Bad key ${linear.key}`));
  await exits(1, mirror);
  await ok(mirror);
  linear.once("issueUpdate", () => ({ status: 400, body: { authorization: linear.key } }));
  await exits(1, `${mirror} --json`);

  const { task } = (await ok("run 'Add work' --pr --json")).json;
  github.token = "another";
  await exits(1, `task land example-app ${task}`);

  app.write({
    "flow.yaml": `name: flow\nstages: [{ name: look, title: Look }, { name: show, from: look, run: "${witness("stage")}" }]`,
  });
  await ok(`workflow run ${root}/flow.yaml`);

  // This tmux server holds the keys, as one does that a person started from their own shell.
  const terminal = tmux.pane();
  app.script("live", `env > ${root}/seen/$1; read line`);
  for (const name of ["pane", "here"]) {
    await ok(`spawn example-app driver ${name}`);
    app.write({
      [`${desk}/models.yaml`]: `models: [{ id: live, runtime: claude, executable: ${root}/live, args: [${name}] }]`,
    });
    const launch = `seat launch driver.${name}@example-app`;
    if (name === "pane") await ok(`${launch} --socket ${tmux.socket} --session work`);
    else await tmux.enter(terminal, `node ${app.program()} ${launch} --here`);
  }

  const hasSpoken = (name) =>
    app.exists(`seen/${name}`) && app.read(`seen/${name}`).includes("BYSTANDER=seen");
  for (const name of WITNESSES) await app.waitFor(() => hasSpoken(name), `the environment of ${name}`);
  expect(jev.requests.length).toBeGreaterThan(6);
  expect(JSON.stringify(linear.requests)).toContain(keys[1]);
  expect(JSON.stringify(github.requests)).toContain(keys[2]);

  const history = app.checkout(desk);
  expect(history.git("log", "--format=%s")).toMatch(/^Record /m);
  history.git("add", "--all");
  history.git(
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--allow-empty",
    "-m",
    "All",
  );
  const files = readdirSync(root, { recursive: true, encoding: "utf8" }).filter(
    (file) => !file.startsWith("bin/") && statSync(join(root, file), { throwIfNoEntry: false })?.isFile(),
  );
  const places = {
    ...Object.fromEntries(files.map((file) => [file, app.read(file)])),
    history: history.git("log", "--all", "--patch", "--text"),
    output: app.heard.join("\n"),
    terminal: tmux.screen(terminal),
    "sent to Jev": JSON.stringify(jev.requests),
    "kept by Linear": JSON.stringify(linear.issues),
    "kept by GitHub": JSON.stringify(github.pulls),
  };
  expect(places.history).toContain("runtime-rollout.reviews.yaml");
  expect(Object.keys(places).filter((place) => keys.some((key) => places[place].includes(key)))).toEqual([]);
}, 120_000);
