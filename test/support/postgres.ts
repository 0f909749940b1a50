import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import which from "which";

const DEBIAN = "/usr/lib/postgresql";
const PASSWORD = "made-up-queue-password";
const SETTINGS = {
  listen_addresses: "127.0.0.1",
  unix_socket_directories: "",
  shared_buffers: "16MB",
  // Shared memory in a file of the data folder, so that a killed server leaves none behind.
  dynamic_shared_memory_type: "mmap",
  fsync: "off",
  jit: "off",
};

function programFolder() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = versions.map((version) => join(DEBIAN, version, "bin"));
  return folders.find((folder) => existsSync(join(folder, "initdb"))) ?? dirname(which.sync("initdb"));
}

/** PostgreSQL refuses to run as root. */
function serverAccount() {
  if (process.getuid() !== 0) return {};
  const idOf = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: idOf("-u"), gid: idOf("-g") };
}

/** Not one that the system hands out, or another test could be given it while the server is down. */
async function freePort() {
  for (;;) {
    const port = randomInt(10_000, 20_000);
    const probe = createServer().listen(port, "127.0.0.1");
    try {
      await once(probe, "listening");
      await once(probe.close(), "close");
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}

/** A real PostgreSQL on loopback that asks for a password. It lives inside the world and ends with it. */
export async function privatePostgres(world, settings = {}) {
  const folder = join(world.root, "postgres");
  const account = serverAccount();
  const programs = programFolder();

  mkdirSync(folder);
  writeFileSync(join(folder, "password"), PASSWORD);
  if (account.uid) {
    chmodSync(world.root, 0o711);
    chownSync(folder, account.uid, account.gid);
  }

  function launch(program, args) {
    const options = { cwd: folder, env: { LC_ALL: "C" }, stdio: ["ignore", "ignore", "pipe"], ...account };
    const child = spawn(join(programs, program), ["-D", "data", ...args], options);
    const live = { child, log: "", exited: once(child, "close") };
    child.stderr.setEncoding("utf8").on("data", (text) => {
      live.log += text;
    });
    return live;
  }

  const login = ["--username=deskmoot", "--pwfile=password", "--auth=scram-sha-256"];
  const init = launch("initdb", [...login, "--encoding=UTF8", "--no-sync", "--wal-segsize=1"]);
  if ((await init.exited)[0] !== 0) throw new Error(`initdb failed: ${init.log}`);

  const port = await freePort();
  const flags = Object.entries({ ...SETTINGS, ...settings, port }).map(([key, value]) => `--${key}=${value}`);
  let server: ReturnType<typeof launch>;

  async function start() {
    server = launch("postgres", flags);
    const ended = () => server.child.exitCode !== null;
    await world.waitFor(() => ended() || server.log.includes("ready to accept connections"), "PostgreSQL");
    if (ended()) throw new Error(`PostgreSQL did not start: ${server.log}`);
  }

  /** With `crash`, it stops without a checkpoint and recovers from its log on the next start. */
  async function stop({ crash = false } = {}) {
    server.child.kill(crash ? "SIGQUIT" : "SIGINT");
    await server.exited;
  }

  await start();
  return {
    url: `postgres://deskmoot:${PASSWORD}@127.0.0.1:${port}/postgres`,
    password: PASSWORD,
    port,
    start,
    stop,
    async restart(options) {
      await stop(options);
      await start();
    },
  };
}
