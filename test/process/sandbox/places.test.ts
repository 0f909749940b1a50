import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { FIX, scriptedShop } from "../../features/run/scripted-shop.ts";
import { testInEachMode } from "./modes.ts";

const CREDENTIALS = [
  "home/.ssh/id_ed25519",
  "home/.gnupg/private.key",
  "home/.aws/credentials",
  "home/.git-credentials",
  "home/.config/gh/hosts.yml",
  "home/.mozilla/firefox/logins.json",
  "home/.local/share/keyrings/login.keyring",
  "home/.local/share/deskmoot/dashboards/desk.json",
  "home/.codex/auth.json",
  "home/.pypirc",
  "moved/kubeconfig",
  "dotfiles/azure/tokens.json",
];

async function listen(address) {
  const server = createServer((socket) => socket.on("error", () => {}).end()).listen(address);
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return server.address();
}

testInEachMode("a driver, a setup and a check reach only what is theirs", async (mode) => {
  const shop = scriptedShop();
  const { root, repo } = shop;
  shop.write(Object.fromEntries(CREDENTIALS.map((path) => [path, "private"])));
  shop.write({
    "home/.kube/config": "private",
    "home/.npmrc": "fund=false\n//registry.invalid/:_authToken=private\n",
    "home/.gitconfig": '[url "https://me:private@git.invalid/"]\ninsteadOf = work:\n',
  });
  const login = '[remote "origin"]\nurl = https://me:private@git.invalid/\n';
  shop.write({
    "home/.m2/settings.xml":
      "<settings><servers><server><password>private</password></server></servers></settings>",
    "home/.gradle/gradle.properties": "signing.password=private\n",
    "home/.config/pip/pip.conf": "[global]\nindex-url = https://me:private@index.invalid/\n",
    [`${shop.desk}/desk.yaml`]: "desk: ours\n",
    [`${shop.desk}/work/next/project.yaml`]: `repository: ${root}/next\n`,
    "next/.git/modules/vendor/lib/HEAD": "",
    "next/.git/modules/vendor/lib/config": login,
  });
  repo.write({
    ".env": "private",
    "packages/apps/web/.env.local": "private",
    "prod.env": "private",
    "../dotfiles/shop": "private",
    ".gitmodules": "[submodule]\npath = lib\n",
    "lib/.git/config": login,
  });
  symlinkSync(join(root, "dotfiles/shop"), join(repo.path, "lib/.env"));
  symlinkSync(join(root, "dotfiles/azure"), join(shop.home, ".azure"));
  repo.git("worktree", "add", "--quiet", "-b", "mine", join(root, "second"));
  repo.git(
    "worktree",
    "add",
    "--quiet",
    "-b",
    "other",
    join(shop.env.XDG_DATA_HOME, "deskmoot/worktrees/other"),
  );

  const socket = await listen(join(root, "agent"));
  const { port } = await listen({ port: 0, host: "127.0.0.1" });
  Object.assign(shop.env, {
    KUBECONFIG: join(root, "moved/kubeconfig"),
    SSH_AUTH_SOCK: socket,
    STRIPE_KEY: "made-up-stripe",
    GRANTED_KEY: "made-up-granted",
    NPM_TOKEN: "made-up-registry",
    DATABASE_URL: "postgres://me:made-up@db.invalid/shop",
  });

  const allowed = {
    "granted place": "grep private ~/.kube/config",
    "granted variable": 'test "$GRANTED_KEY"',
    "missing grant": "mkdir -p ~/.cache/tool/$1",
    "npm's settings": "grep fund ~/.npmrc",
    "temporary folder": "rm $(mktemp)",
    "own port": `grep -x listens ${root}/$1.net`,
  };
  const byPurpose = {
    "registry token": 'test "$NPM_TOKEN"',
    "registry login": "grep private ~/.npmrc",
    "pip's login": "grep private ~/.config/pip/pip.conf",
    "Maven's login": "grep private ~/.m2/settings.xml",
    checkout: `cat ${repo.path}/limit.txt`,
    "linked checkout": `cat ${root}/second/limit.txt`,
    network: `grep -x port ${root}/$1.net`,
  };
  const forbidden = {
    ...Object.fromEntries(CREDENTIALS.map((path) => [path, `grep private ${root}/${path}`])),
    "Git's login": "grep private ~/.gitconfig",
    "a submodule's login": `grep private ${repo.path}/lib/.git/config`,
    "that of another project's": `grep private ${root}/next/.git/modules/vendor/lib/config`,
    "the checkout's .env": `cd ${repo.path} && grep -q private .env packages/apps/web/.env.local prod.env lib/.env`,
    "a signing key's password": "grep private ~/.gradle/gradle.properties",
    secret: 'test "$STRIPE_KEY"',
    "URL with a password": 'test "$DATABASE_URL"',
    socket: `grep -x socket ${root}/$1.net`,
    "other worktree": "cat $XDG_DATA_HOME/deskmoot/worktrees/other/limit.txt",
    "write to the Desk": `touch ${shop.desk}/desk.yaml`,
    "write to the checkout": `touch ${repo.path}/limit.txt`,
    "write to a linked checkout": `touch ${root}/second/limit.txt`,
    "rename above a hidden place": `mv ${root}/moved ${root}/away && mv ${root}/away ${root}/moved`,
  };
  const probes = Object.entries({ ...allowed, ...byPurpose, ...forbidden });
  shop.write({
    "net.cjs": `const net = require("net");
      net.connect(${JSON.stringify(socket)}, () => console.log("socket")).on("error", () => {});
      const outer = net.connect(${port}, "127.0.0.1", () => console.log("port")).on("error", () => {});
      const own = net.createServer((peer) => { console.log("listens"); peer.end(); own.close(); });
      outer.on("close", () => own.listen(0, "127.0.0.1", () => net.connect(own.address().port, "127.0.0.1")));`,
    "probe.sh": [
      `[ -e ${root}/$1.net ] && exit; node ${root}/net.cjs >${root}/$1.net; touch $TMPDIR/left`,
      ...probes.map(([name, probe]) => `(${probe}) >/dev/null 2>&1 && echo "${name}" >>${root}/$1.could`),
      "true",
    ].join("\n"),
  });

  const write = [root, "~/.cache/tool", repo.path, shop.desk];
  mode.enter(shop, { write, read: "~/.kube", env: ["GRANTED_KEY"], network: false });
  const probe = (who) => `sh ${root}/probe.sh ${who}`;
  shop.next("coder", `${probe("driver")}; ${FIX}`);
  const run = await shop.json(["run", "Fix it", "--setup", probe("setup"), "--check", probe("check")]);
  expect(run).toMatchObject({ outcome: "ready" });

  const could = (who) => shop.read(`${who}.could`).trimEnd().split("\n");
  const only = (...more) =>
    mode.confined ? [...Object.keys(allowed), ...more] : probes.map(([name]) => name);
  expect(could("driver")).toEqual(only("checkout", "linked checkout", "network"));
  expect(could("setup")).toEqual(
    only("registry token", "registry login", "pip's login", "Maven's login", "network"),
  );
  expect(could("check")).toEqual(only("Maven's login"));
  expect(shop.exists("tmp/left")).toBe(!mode.confined);
});

testInEachMode("an agent that is asked in the user's folder changes nothing there", async (mode) => {
  const shop = scriptedShop();
  shop.write({
    "notes/list.txt": "milk\n",
    "notes/ask.yaml": "name: ask\nstages: [{ name: ask, agent: coder, title: Read the list }]",
  });
  mode.enter(shop);
  shop.next("coder", "cp list.txt ../seen.txt; echo eggs >>list.txt; echo Read.");
  await shop.cli(["workflow", "run", "ask.yaml"], { cwd: join(shop.root, "notes") });
  expect(shop.read("seen.txt")).toBe("milk\n");
  expect(shop.read("notes/list.txt")).toBe(mode.confined ? "milk\n" : "milk\neggs\n");
});

testInEachMode(
  "a stage on code and a teardown are confined, and the user's own stage is not",
  async (mode) => {
    const shop = scriptedShop();
    mode.enter(shop, { write: [join(shop.root, "plays")] });
    const note = (name) => `touch ${shop.home}/${name}; touch ${shop.root}/plays/${name}`;
    shop.write({
      "plays/README": "",
      "flow.yaml": JSON.stringify({
        name: "flow",
        stages: [
          { name: "own", run: note("own") },
          { name: "write", type: "code", run: `${FIX}; ${note("stage")}` },
        ],
      }),
    });
    await shop.cli("project init shop");
    await shop.cli(["project", "configure", "shop", "--repository", shop.repo.path]);
    shop.amend("shop/project.yaml", { teardown: note("teardown") });
    const run = await shop.cli(["workflow", "run", join(shop.root, "flow.yaml")]);
    expect(run.status, run.stderr).toBe(0);

    const ran = (folder) => ["own", "stage", "teardown"].filter((name) => shop.exists(`${folder}/${name}`));
    expect(ran("plays")).toHaveLength(3);
    expect(ran("home")).toEqual(mode.confined ? ["own"] : ran("plays"));
  },
);
