import { dump } from "js-yaml";
import { LISTS, taskPath } from "./pages.ts";
import { implemented, judged, stage } from "./stage.ts";

const MARKUP = `"'><img src=x data-attack onerror=alert(1)></script><script data-attack>alert(2)</script>`;
const ESCAPES = "\x1b]0;owned\x07\x1b[2J\u202e";
const MARKDOWN =
  "[link](javascript:alert(3)) ![image](/attack.png) &#x202e; <style data-attack>*{color:red}</style>";

/** Each payload starts with its field's name, so that a test can tell which fields it has seen. */
const short = (field) => `${field}:<b data-attack>${ESCAPES}`;
const long = (field) => `${field}:${MARKUP}${ESCAPES} ${MARKDOWN} ${"unbroken".repeat(12)}`;

/** Puts payloads in the text fields of every kind of record by real commands, and gives the pages to visit. */
export async function makeHostileDesk(world) {
  const act = stage(world);
  const repo = world.repository();
  const run = await returnedRun(act, repo);
  const parts = await Promise.all([
    pausedRun(act, repo),
    stages(act, repo, world),
    mail(act),
    journal(act, repo),
  ]);

  const jobs = await act(["job", "list"]);
  const telling = jobs.filter(({ root, id }) => root === run.root || /\.(ask|item)$/.test(id));
  return [
    ...LISTS,
    taskPath(run),
    `/jobs/${run.root}`,
    ...telling.map(({ id }) => `/jobs/${id}`),
    ...parts.flat(),
  ];
}

function returnedRun(act, repo) {
  const file = `${short("filename")}.js`;
  const finding = { title: long("finding"), severity: "high", file, line: 1 };
  const flags = ["--done-when", long("criterion"), "--rounds", "1", "--workflow", "team/hostile"];

  return act(
    ["run", `${short("goal")}\n\n${long("brief")}`, "--check", `cat *.js # ${short("check")}`, ...flags],
    {
      repo,
      exit: 1,
      turns: [
        { ...implemented(long("answer"), { [file]: `${long("code")}\n` }), runs: long("tool") },
        judged("changes_requested", long("verdict"), [finding]),
      ],
    },
  );
}

async function pausedRun(act, repo) {
  const turns = [{ says: long("question"), result: { decision: "blocked" } }];
  const run = await act(["run", "Ask first", "--check", "true"], { repo, turns, exit: 3 });
  return [`/jobs/${run.root}`];
}

async function stages(act, repo, world) {
  const first = { name: "stage:<b data-attack>", agent: "claude", title: long("stagetitle") };
  const second = { name: "second", run: `echo 'command:<b data-attack>'`, from: first.name };
  world.write({
    "staged.yaml": dump({ name: "staged", description: long("purpose"), stages: [first, second] }),
  });

  await act(["workflow", "run", "../staged.yaml"], { repo, turns: [{ says: long("output") }] });
  await act(["board", "add", short("item"), "--body", long("itembody")], { repo });
  return ["/workflows/staged"];
}

async function mail(act) {
  const [main, driver] = ["main@shop", "driver.cart@shop"];
  const task = ["--title", short("title"), "--body", long("body"), "--source", "javascript:alert(4)"];
  const by = ["--by", driver];

  await act(["spawn", "shop", "driver", "cart", "--purpose", long("seat")]);
  await act([
    "task",
    "add",
    "shop/cart",
    ...task,
    "--done-when",
    "Done",
    "--coordinator",
    main,
    "--assignee",
    driver,
  ]);
  await act(["task", "start", "shop/cart", ...by]);
  await act(["task", "prove", "shop/cart", "--item", "1", "--proof", long("proof"), ...by]);
  await act(["task", "block", "shop/cart", "--reason", long("blocker"), ...by]);
  await act([
    "checkpoint",
    driver,
    "--summary",
    long("checkpoint"),
    "--next",
    long("next"),
    "--references",
    short("reference"),
  ]);

  const { id } = await act(["thread", "start", "--with", `${main},${driver}`, "--subject", short("subject")]);
  await act(["post", id, "--from", main, "--expects-result", "--body", long("message")]);
  return ["/tasks/shop/cart", `/seats/${driver}`, `/threads/${id}`];
}

async function journal(act, repo) {
  const label = "team/hostile";
  const session = "7c9e6679-7425-40de-944b-e07fc1f90ae7";
  const handoff = ["--pane", short("pane"), "--workdir", `/${short("workdir")}`, "--session", session];

  await act(["workflow", "describe", label, short("description")]);
  await act(["workflow", "note", label, long("note"), "--author", short("author"), ...handoff]);
  await act(["job", "open", "--agent", "codex", "--title", short("outside"), "--workflow", label], { repo });
  return [`/workflows/${label}`];
}
