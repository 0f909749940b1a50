// Installs the system programs that the tests drive, where they are missing.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";

/** For each Debian package, a shell test of whether what it gives is there. */
const PACKAGES = {
  "chromium-headless-shell": "command -v chromium-headless-shell || command -v chromium",
  fish: "command -v fish",
  lsof: "command -v lsof",
  make: "command -v make",
  postgresql: "ls /usr/lib/postgresql/*/bin/initdb || command -v initdb",
  "python3-venv": "python3 -c 'import ensurepip, venv'",
  tmux: "command -v tmux",
  zsh: "command -v zsh",
};

const holds = (test) => spawnSync("sh", ["-c", test], { stdio: "ignore" }).status === 0;
const missing = Object.keys(PACKAGES).filter((name) => !holds(PACKAGES[name]));

const lacksBubblewrap = process.platform === "linux" && !holds("command -v bwrap");

// 2.54 is the first Git with hooks in its config, and the only one that cannot switch them off by event.
const missingGits = Object.entries({ first: "git=2.54", recent: "git>=2.55" })
  .map(([name, version]) => ({ version, folder: join(import.meta.dirname, "../test/git/.installed", name) }))
  .filter(({ folder }) => spawnSync(join(folder, "bin/git"), ["version"]).status !== 0);

if (process.argv.includes("--plan")) {
  const packages = lacksBubblewrap ? ["bubblewrap", ...missing] : missing;
  if (packages.length > 0 && holds("command -v apt-get")) {
    const how = process.getuid() === 0 ? "apt-get" : "sudo apt-get";
    console.log(`${packages.join(", ")}, for the whole system, with ${how}`);
  }
  if (holds("command -v micromamba")) {
    for (const { version } of missingGits)
      console.log(`${version}, from conda-forge, into test/git/.installed`);
  }
  process.exit();
}

function apt(...args) {
  const asRoot = process.getuid() === 0 ? [] : ["sudo"];
  const [program, ...rest] = [
    ...asRoot,
    "env",
    "DEBIAN_FRONTEND=noninteractive",
    "apt-get",
    "--yes",
    ...args,
  ];
  return spawnSync(program, rest, { stdio: "inherit" }).status === 0;
}

const install = (names) =>
  holds("command -v apt-get") && apt("update") && apt("install", "--no-install-recommends", ...names);

// The suite passes without it, so a failure here is none.
if (lacksBubblewrap && !install(["bubblewrap"])) {
  console.error("Without bubblewrap, the sandbox's tests are skipped.");
}

for (const { version, folder } of missingGits) {
  rmSync(folder, { recursive: true, force: true });
  const args = ["create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", version];
  if (spawnSync("micromamba", args, { stdio: "inherit" }).status !== 0)
    console.error(`Without ${version} from micromamba, the tests that need it are skipped.`);
}

if (missing.length > 0 && !install(missing)) {
  console.error(`The tests need ${missing.join(", ")}. Install them with your package manager.`);
  process.exitCode = 1;
}
