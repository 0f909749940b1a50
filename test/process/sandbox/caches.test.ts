import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { pythonWorld, till } from "../../ecosystems/python/python-world.ts";
import { installed, pinned, shopWith } from "../../ecosystems/shop.ts";
import { decide, FIX, scriptedShop } from "../../features/run/scripted-shop.ts";
import { canConfine, testInEachMode } from "./modes.ts";

const CACHES = "home/.local/share/deskmoot/caches";

const PLACES = `npm=\${npm_config_cache:-$HOME/.npm}
browsers=\${PLAYWRIGHT_BROWSERS_PATH:-$XDG_CACHE_HOME/ms-playwright}
leave() { for each in "$npm" "$XDG_CACHE_HOME/tool" "$HOME/.npm"; do mkdir -p "$each"; echo > "$each/$1" || true; done; }
`;

testInEachMode("only what setup downloads reaches a later check", async (mode) => {
  const check = `${PLACES}
    for each in "$npm" "$XDG_CACHE_HOME/tool" "$HOME/.npm"; do ls "$each" | sed 's/^/found /'; done
    cat "$browsers/users/name" "$browsers/setups/name"
    leave check`;
  const setup = `${PLACES}
    ls "$npm" | sed 's/^/found /' > setup.log
    [ -e "$browsers/setups" ] || { mkdir "$browsers/setups"; echo "setup's browser" > "$browsers/setups/name"; }
    mkdir -p "$npm"; echo > "$npm/download"`;
  const shop = scriptedShop({
    files: { "check.sh": `cat setup.log; ${check}`, "setup.sh": setup, ".gitignore": "setup.log\n" },
  });
  shop.env.PLAYWRIGHT_BROWSERS_PATH = join(shop.home, "browsers");
  shop.write({ "home/.npm/.keep": "", "home/browsers/users/name": "user's browser\n" });
  mode.enter(shop, { write: [join(shop.root, "plays")] });
  shop.write({ "plays/.keep": "" });

  shop.next("coder", `${PLACES} leave driver; ${FIX}`, "echo again > limit.txt");
  shop.next("critic", `${PLACES} leave reviewer; ${decide("changes_requested")}`);
  const run = await shop.run("--setup", "sh setup.sh");
  expect(run, run.stderr).toMatchObject({ outcome: "ready" });

  const said = shop.read(run.checks.at(-1).log);
  const found = [...new Set(said.match(/(?<=found ).*/g))].sort();
  expect(said).toContain("user's browser\nsetup's browser");
  expect(found).toEqual(mode.confined ? ["download"] : ["check", "download", "driver", "reviewer"]);
  if (!mode.confined) return;

  expect(readdirSync(join(shop.home, ".npm"))).toEqual([".keep"]);
  expect(readdirSync(join(shop.root, CACHES), { recursive: true }).join()).not.toContain("reviewer");
  await shop.cli("gc");
  expect(readdirSync(join(shop.root, CACHES))).toHaveLength(1);
  expect((await shop.cli("gc --older-than 1ms")).stdout).toMatch(/removed +cache/);
  expect(readdirSync(join(shop.root, CACHES))).toEqual([]);
  expect(shop.exists("home/browsers/users/name")).toBe(true);
});

testInEachMode(
  "links that a driver leaves in its venv and its caches are not followed",
  async (mode) => {
    const world = pythonWorld({ ...till(""), "requirements.txt": "six\npytest\n" });
    // Without a pip of its own, each install would compile one from its wheel.
    await world.activate("shop/.venv", "six pytest pip");
    world.write({ "home/mine/note": "mine", "home/.rustup/toolchains/stable/note": "" });
    mode.enter(world, {});

    // Dropping a requirement has the venv made anew.
    const script = `python -c 'import six'; echo pytest > requirements.txt
      site=$(echo "$VIRTUAL_ENV"/lib/*/site-packages)
      ln -sf ~/mine/note "$site/deskmoot_install.py"
      rm -r "$VIRTUAL_ENV/bin" "$RUSTUP_HOME"; ln -s ~/mine "$VIRTUAL_ENV/bin"; ln -s ~/mine "$RUSTUP_HOME"
      if echo {} > "$VIRTUAL_ENV/../made.json"; then exit 1; fi`;
    const first = await world.deliver(script, "--check 'test -f second && python -m pytest'");
    expect(first).toMatch(/^failed.*Not done after/);
    const [, task] = /Task (\S+), on/.exec(first);
    world.agents({ driver: "cat >/dev/null; python -m pytest && echo > second", judge: decide("approved") });
    const second = await world.cli(`run --task ${task} --rounds 2 --json`);

    expect(second.json, second.stderr).toMatchObject({ outcome: "merged" });
    expect([readdirSync(join(world.home, "mine")), world.read("home/mine/note")]).toEqual([["note"], "mine"]);
  },
  { control: false },
);

/** Serves these files, and counts the downloads of archives. */
async function registry(filesAt) {
  const seen = { downloads: 0, url: "" };
  const server = createServer(({ url }, response) => {
    const body = filesAt(seen.url)[url];
    if (Buffer.isBuffer(body)) seen.downloads += 1;
    response.writeHead(body ? 200 : 404).end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return Object.assign(seen, { url: `http://127.0.0.1:${server.address().port}` });
}

function archive(shop, folder, files) {
  for (const [name, text] of Object.entries(files)) shop.write({ [`${folder}/${name}`]: text });
  execFileSync("tar", ["czf", "archive.tgz", folder], { cwd: shop.root });
  return readFileSync(join(shop.root, "archive.tgz"));
}

/** The check spoils its copy of a dependency once it has passed. A second run must pass, and download nothing. */
async function staysWarmAndClean(shop, served, check) {
  const deliver = () => shop.deliver("date +%N >> notes.md", "", "--check", check);
  const first = await deliver();
  expect(first, first.stderr).toMatchObject({ outcome: "ready" });
  expect(served.downloads).toBeGreaterThan(0);

  served.downloads = 0;
  expect([(await deliver()).outcome, served.downloads]).toEqual(["ready", 0]);
}

test.skipIf(!canConfine)(
  "pnpm installs from the user's registry, and an edit does not reach its store",
  async () => {
    const pnpm = pinned("pnpm/bin/pnpm.cjs");
    const files = { "package.json": { dependencies: { rates: "1.0.0" } }, "pnpm-workspace.yaml": "{}\n" };
    const shop = shopWith(files, { pnpm }, { npm_config_offline: "false" });
    const fields = { name: "rates", version: "1.0.0" };
    const tarball = archive(shop, "package", { "package.json": JSON.stringify(fields), "index.js": "42\n" });
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    const served = await registry((url) => ({
      "/rates.tgz": tarball,
      "/rates": {
        name: "rates",
        "dist-tags": { latest: "1.0.0" },
        versions: { "1.0.0": { ...fields, dist: { tarball: `${url}/rates.tgz`, integrity } } },
      },
    }));
    shop.write({ "home/.npmrc": `registry=${served.url}\n` });

    const file = "node_modules/rates/index.js";
    await staysWarmAndClean(shop, served, `grep 42 ${file} && echo 41 > ${file}`);
  },
);

test.skipIf(!canConfine || !installed("cargo"))(
  "Cargo fetches from the user's mirror, and an edit does not reach its sources",
  async () => {
    const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\n`;
    const files = { "Cargo.toml": `${manifest("shop")}[dependencies]\nrates = "1"\n`, "src/lib.rs": "" };
    const bin = join(execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim(), "bin");
    const shop = shopWith(files, { cargo: join(bin, "cargo"), rustc: join(bin, "rustc") });
    const crate = archive(shop, "rates-1.0.0", { "Cargo.toml": manifest("rates"), "src/lib.rs": "// 42\n" });
    const cksum = createHash("sha256").update(crate).digest("hex");
    const served = await registry((url) => ({
      "/config.json": { dl: url },
      "/ra/te/rates": { name: "rates", vers: "1.0.0", deps: [], features: {}, cksum },
      "/rates/1.0.0/download": crate,
    }));
    shop.env.CARGO_HOME = join(shop.home, "cargo");
    shop.write({
      "home/cargo/config.toml": `[source.crates-io]\nreplace-with = "near"\n[source.near]\nregistry = "sparse+${served.url}/"\n`,
    });

    const spoil = 'f=$(echo "$CARGO_HOME"/registry/src/*/rates-*/src/lib.rs); grep 42 "$f" && echo > "$f"';
    await staysWarmAndClean(shop, served, `cargo check --offline && ${spoil}`);
  },
);
