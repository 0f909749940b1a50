// Real packages from npm, crates.io and the Go proxy, so this topic needs the network.
import { execFileSync } from "node:child_process";
import { existsSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Bench } from "../bench.ts";
import { medians, type Row, ratioRow } from "../measure.ts";
import { requireProgram } from "../programs.ts";

const APPROVE = `echo '{"decision": "approved", "summary": "The change does what was asked."}'`;
const NETWORK = /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(https?|no)_proxy|npm_config_registry|GOPROXY)$/i;
const ROUNDS = 5;

const NPM_PACKAGES =
  "eslint@8.57.1 express@4.21.2 mocha@10.8.2 webpack@5.97.1 @babel/core@7.26.0 tap-parser@11.0.2";

const CARGO_FILES = {
  ".gitignore": "target\n",
  "Cargo.toml": `[package]
name = "shop"
version = "0.1.0"
edition = "2021"

[dependencies]
regex = "1"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
`,
  "src/lib.rs": `#[derive(serde::Serialize, serde::Deserialize)]
pub struct Cart { pub items: Vec<String> }

pub fn count(text: &str) -> usize {
    let word = regex::Regex::new("^[a-z]+$").unwrap();
    serde_json::from_str::<Cart>(text).unwrap().items.iter().filter(|item| word.is_match(item)).count()
}
`,
  "tests/cart.rs": `#[test]
fn counts() { assert_eq!(shop::count(r#"{"items": ["pear", "1"]}"#), 1); }
`,
};

const GO_FILES = {
  "go.mod":
    "module shop.invalid/shop\n\ngo 1.21\n\nrequire (\n\tgithub.com/google/uuid v1.6.0\n\tgithub.com/stretchr/testify v1.9.0\n)\n",
  "cart.go":
    'package shop\n\nimport "github.com/google/uuid"\n\nfunc NewID() string { return uuid.NewString() }\n',
  "cart_test.go":
    'package shop\n\nimport (\n\t"testing"\n\n\t"github.com/stretchr/testify/assert"\n)\n\nfunc TestID(t *testing.T) { assert.Len(t, NewID(), 36) }\n',
};

export default async function warmChecks(bench: Bench): Promise<Row[]> {
  Object.assign(
    bench.env,
    Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK.test(name))),
  );
  const link = (name: string, path: string) => symlinkSync(path, join(bench.bin, name));
  const rustc = requireProgram("rustc", { debian: "rustup", homebrew: "rustup" });
  const sysroot = execFileSync(rustc, ["--print", "sysroot"], { encoding: "utf8" }).trim();
  for (const name of ["cargo", "rustc", "rustdoc"]) link(name, join(sysroot, "bin", name));
  for (const name of ["cc", "ld"]) link(name, requireProgram(name, { debian: "gcc", homebrew: "gcc" }));
  link("go", requireProgram("go", { debian: "golang-go", homebrew: "go" }));
  // Go's read-only modules would hinder the removal of the scratch home.
  Object.assign(bench.env, { GOFLAGS: "-modcacherw" });

  return [
    await waitForNpm(bench),
    await secondCheck(bench, "Cargo", CARGO_FILES, {
      lock: "cargo generate-lockfile",
      edit: 'echo "pub fn f$(od -An -N4 -tx4 /dev/urandom | tr -d " ")() {}" >> src/lib.rs',
      check: "cargo test --target-dir target",
    }),
    await secondCheck(bench, "Go", GO_FILES, {
      lock: "go mod tidy",
      edit: 'echo "func F$(od -An -N4 -tx4 /dev/urandom | tr -d " ")() {}" >> cart.go',
      check: "go test -count=1 ./...",
    }),
  ];
}

function lockedRepository(bench: Bench, name: string, files: Record<string, string>, lock: string) {
  const repository = bench.repository(files, { name });
  bench.time(["sh", "-c", lock], repository.path);
  repository.git("add", "--all");
  repository.git("commit", "--message", "Lock the dependencies");
  return repository;
}

async function waitForNpm(bench: Bench): Promise<Row> {
  const files = { ".gitignore": "node_modules\n", "package.json": '{"name": "shop"}\n', "cart.js": "" };
  const repository = lockedRepository(bench, "npm", files, `npm install ${NPM_PACKAGES}`);
  const { packages } = JSON.parse(repository.read("package-lock.json"));
  const installed = Object.keys(packages).filter((path) => path && existsSync(join(repository.path, path)));
  if (installed.length < 300) throw new Error(`The project has only ${installed.length} packages.`);

  // Its downloads are cached, which makes it the quickest install that a fresh clone can have.
  const install = (round: number) => {
    const clone = join(bench.root, `clone-${round}`);
    repository.git("clone", "--quiet", ".", clone);
    return bench.time(["npm", "ci"], clone);
  };

  const [ended, started] = ["ended", "started"].map((name) => join(bench.root, "marks", name));
  const seconds = Math.ceil((1.5 * install(-1)) / 1000);
  bench.confine({ write: [join(bench.root, "marks")] });
  bench.agents({
    driver: `sleep ${seconds}; echo "// $DESKMOOT_JOB" >> cart.js; touch ${ended}`,
    reviewer: APPROVE,
  });

  const { wait, fresh } = await medians(ROUNDS, {
    fresh: install,
    wait() {
      bench.timeCli(
        ["run", "Add a comment", "--check", `touch ${started}; test -d node_modules/eslint`],
        repository.path,
      );
      const waited = statSync(started).mtimeMs - statSync(ended).mtimeMs;
      if (waited < 0) throw new Error("The check did not run.");
      return waited;
    },
  });
  return ratioRow(
    `from the driver's end to the check's start, against npm ci of ${installed.length} packages`,
    wait,
    fresh,
    0.25,
  );
}

/** The whole job counts, from waiting for its tree to removing it. The driver is instant, so little is done ahead. */
async function secondCheck(
  bench: Bench,
  name: string,
  files: Record<string, string>,
  { lock, edit, check }: { lock: string; edit: string; check: string },
): Promise<Row> {
  const repository = lockedRepository(bench, name, files, lock);
  const checkout = join(bench.root, `${name}-warm`);
  repository.git("clone", "--quiet", ".", checkout);
  bench.agents({ driver: edit, reviewer: APPROVE });

  const { job, warm } = await medians(ROUNDS, {
    warm: () => bench.time(["sh", "-c", `${edit}; ${check}`], checkout),
    async job() {
      const { json: run } = await bench.cli(["run", "Add a function", "--merge", "--json"], {
        cwd: repository.path,
      });
      if (run.outcome !== "merged") throw new Error(JSON.stringify(run));
      const { json: jobs } = await bench.cli(["job", "list", "--json"]);
      const { created_at, ended_at } = jobs.find(({ root, name }) => root === run.root && name === "check");
      return Date.parse(ended_at) - Date.parse(created_at);
    },
  });
  return ratioRow(`a later task's check in ${name}, against the same in a warm checkout`, job, warm, 1.5);
}
