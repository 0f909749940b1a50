import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { canConfine } from "../process/sandbox/modes.ts";
import { installed, shopWith } from "./shop.ts";

const toolsNamed = (...names) => Object.fromEntries(names.map((name) => [name, installed(name)]));
const said = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();

function rustTools() {
  const bin = join(said("rustc", "--print", "sysroot"), "bin");
  return { cargo: join(bin, "cargo"), rustc: join(bin, "rustc"), rustdoc: join(bin, "rustdoc") };
}

/** An empty cache has Go compile its standard library, which these settings make much cheaper. */
const QUICK_GO = { GOGC: "800", GOFLAGS: "-vet=off '-gcflags=all=-N -l -dwarf=false' -ldflags=-w" };

test.skipIf(!installed("go"))(
  "Go: every module of go.work is tested, and what a test does to the cache does not count",
  async () => {
    const files = {
      "go.work": "go 1.18\n\nuse (\n\t./rates // what the cart needs\n\t./cart\n)\n",
      "rates/go.mod": "module shop.invalid/rates\n\ngo 1.18\n",
      "rates/rates.go": "package rates\n\nconst Rate = 41\n",
      "cart/go.mod": "module shop.invalid/cart\n\ngo 1.18\n",
      "cart/cart_test.go": `package cart
import ("os"; "path/filepath"; "testing"; "shop.invalid/rates")
func TestRate(t *testing.T) {
  if rates.Rate == 42 { return }
  t.Fail()
  entries, _ := filepath.Glob(os.Getenv("GOCACHE") + "/??/*-d")
  for _, path := range entries {
    if info, err := os.Stat(path); err == nil { os.WriteFile(path, make([]byte, info.Size()), 0666) }
  }
}`,
    };
    const shop = shopWith(files, toolsNamed("go"), { GOPROXY: "off", GOTOOLCHAIN: "local", ...QUICK_GO });
    await shop.landsOnlyTheFix("rates/rates.go", "rates");
  },
  180_000,
);

test.skipIf(!installed("cargo"))(
  "Cargo: the members are tested, and not in a shared target folder",
  async () => {
    const crate = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\n[lib]\ndoctest = false\n`;
    const files = {
      "Cargo.toml": `${crate("shop")}[workspace]\nmembers = ["crates/*"]\n`,
      "src/lib.rs": "",
      "crates/rates/Cargo.toml": crate("rates"),
      "crates/rates/src/lib.rs": "#[test]\nfn rate() { assert_eq!(41, 6 * 7); }\n",
    };
    const env = {};
    const shop = shopWith(files, { ...rustTools(), ...toolsNamed("cc", "ld") }, env);
    env.CARGO_TARGET_DIR = join(shop.home, "shared");

    await shop.landsOnlyTheFix("crates/rates/src/lib.rs");
    const given = await shop.deliver("date > notes.md", "crates/rates", "--check", "cargo test");
    expect(given).toMatchObject({ outcome: "ready" });
    expect([shop.exists("home/shared"), shop.repo.exists("Cargo.lock")]).toEqual([false, false]);
  },
  180_000,
);

test.skipIf(!installed("cargo") || !canConfine || process.platform !== "linux")(
  "Cargo: dependencies are built once, and neither a stub nor what a check does to them counts",
  async () => {
    const crate = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\n[lib]\ndoctest = false\n`;
    const shop = shopWith({ ".gitignore": "target\n" }, { ...rustTools(), ...toolsNamed("cc", "ld") });
    const rates = shop.repository(
      {
        "Cargo.toml": crate("rates"),
        "src/lib.rs": 'pub const RATE: u32 = 42;\npub const SCRATCH: &str = env!("OUT_DIR");\n',
        "build.rs": `fn main() {
          let mut log = std::fs::OpenOptions::new().create(true).append(true).open("${shop.root}/builds").unwrap();
          std::io::Write::write_all(&mut log, b"built\\n").unwrap();
        }`,
      },
      { name: "rates" },
    );
    const reader = shop.repository(
      {
        "Cargo.toml": crate("reader"),
        "src/lib.rs": 'pub const SAW_TESTS: &str = env!("SAW_TESTS");\n',
        "build.rs": `fn main() {
          let file = std::path::Path::new(&std::env::var("OUT_DIR").unwrap()).ancestors().nth(5).unwrap().join("src/lib.rs");
          println!("cargo:rerun-if-changed={}", file.display());
          println!("cargo:rustc-env=SAW_TESTS={}", std::fs::read_to_string(file).unwrap().contains("#[test]"));
        }`,
      },
      { name: "reader" },
    );
    shop.repo.commit({
      "Cargo.toml": `${crate("shop")}[dependencies]
        rates = { git = "file://${rates.path}" }
        reader = { git = "file://${reader.path}" }`,
      "examples/old.rs": "fn main() {}\n",
      "src/lib.rs": `extern crate rates; extern crate reader;
        #[test] fn rate() {
          assert_eq!("true", reader::SAW_TESTS);
          let exists = |path| std::path::Path::new(path).exists();
          assert_eq!(exists("examples/old.rs"), exists("target/debug/examples/old"));
          std::fs::create_dir(format!("{}/new", rates::SCRATCH)).unwrap();
          for entry in std::fs::read_dir("target/debug/deps").unwrap() { std::fs::write(entry.unwrap().path(), "").ok(); }
          assert_eq!(41, rates::RATE);
        }`,
    });

    await shop.landsOnlyTheFix("src/lib.rs");
    expect(await shop.deliver("rm examples/old.rs")).toMatchObject({ outcome: "ready" });
    expect(shop.read("builds")).toBe("built\n");
  },
  180_000,
);

test.skipIf(!installed("cargo") || !canConfine || process.platform !== "linux")(
  "Cargo: dependencies are built again after a killed build, and when a library changes",
  async () => {
    const crate = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\n[lib]\ndoctest = false\n`;
    const env = {};
    const shop = shopWith({ ".gitignore": "target\n" }, { ...rustTools(), ...toolsNamed("cc", "ld") }, env);
    env.CPATH = join(shop.root, "headers");
    shop.write({ "headers/rate.h": "42" });
    const rates = shop.repository(
      {
        "Cargo.toml": crate("rates"),
        "src/lib.rs": 'pub const RATE: &str = env!("RATE");\n',
        "build.rs": `use std::{env, fs};
        extern "C" { fn kill(pid: i32, signal: i32) -> i32; }
        fn main() {
          let rate = fs::read_to_string(env::var("CPATH").unwrap() + "/rate.h").unwrap();
          println!("cargo:rustc-env=RATE={}", rate);
          if env::var("DESKMOOT_STUB").is_err() { return }

          let log = fs::read_to_string("${shop.root}/prebuilds").unwrap_or_default();
          fs::write("${shop.root}/prebuilds", format!("{}{} ", log, rate)).unwrap();
          // The first time, it kills the shell that started Cargo.
          let cargo = fs::read_to_string(format!("/proc/{}/stat", std::os::unix::process::parent_id())).unwrap();
          if log.is_empty() { unsafe { kill(cargo.split(' ').nth(3).unwrap().parse().unwrap(), 9) }; }
        }`,
      },
      { name: "rates" },
    );
    shop.repo.commit({
      "Cargo.toml": `${crate("shop")}[dependencies]\nrates = { git = "file://${rates.path}" }\n`,
      "src/lib.rs": 'extern crate rates;\n#[test] fn rate() { assert_eq!("42", rates::RATE); }\n',
    });

    expect(await shop.deliver("echo one > notes.md")).toMatchObject({ outcome: "ready" });
    expect(shop.read("prebuilds")).toBe("42 42 ");

    shop.write({ "headers/rate.h": "410" });
    expect(await shop.deliver("echo two > notes.md")).toMatchObject({ checks: [{ exit_status: 101 }] });
    expect(shop.read("prebuilds")).toBe("42 42 410 ");
  },
  180_000,
);

test.skipIf(!installed("mvn"))(
  "Maven: it alone is run beside a Gradle build, from the top of its modules",
  async () => {
    const pom = (name, rest) =>
      `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version><packaging>pom</packaging>${rest}</project>`;
    const files = {
      "pom.xml": pom("shop", "<modules><module>cart</module></modules>"),
      "build.gradle": "",
      "cart/pom.xml": pom("cart", ""),
    };
    const java = /java\.home = (.*)/.exec(
      said("sh", "-c", "java -XshowSettings:properties -version 2>&1"),
    )[1];
    const shop = shopWith(files, toolsNamed("mvn"), { JAVA_HOME: java, MAVEN_ARGS: "--offline" });
    shop.write({
      "home/.mavenrc": `MAVEN_OPTS='-Duser.home=${dirname(shop.bin)}/home -XX:TieredStopAtLevel=1'\n`,
    });

    expect(await shop.deliver("echo hello > cart/notes.md", "cart", "--merge")).toMatchObject({
      outcome: "merged",
      checks: [{ command: "cd .. && mvn -B test" }],
    });
  },
  180_000,
);

test.skipIf(!installed("make"))("Make: a check target in an included file", async () => {
  const files = {
    Makefile: "all:\ninclude rules.mk\n",
    "rules.mk": "check:\n\tgrep 42 rate\n",
    rate: "41\n",
  };
  expect(await shopWith(files, toolsNamed("make")).landsOnlyTheFix("rate")).toEqual(["make check"]);
});
