import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { digest } from "../base/names.ts";
import { realPath } from "../base/paths.ts";
import { Refusal, systemCode } from "../base/refusal.ts";
import { withLock } from "../store/lock.ts";
import type { Environment } from "./environment.ts";
import { machineLocks } from "./slots.ts";

// Below the ports that Linux (from 32768) and macOS (from 49152) give to outgoing connections.
const LOWEST_PORT = 20_000;
const RANGES = 1000;
const RANGE_SIZE = 10;

/**
 * The ports of a worktree, which are its own for as long as its folder exists. A claim is a file named for the
 * range's first port, so it outlasts a killed runner, as that runner's servers may.
 */
export async function portVariables(env: NodeJS.ProcessEnv, worktree: string): Promise<Environment> {
  const folder = join(machineLocks(env), "ports");
  const first = await withLock(`${folder}.lock`, () => claimRange(folder, realPath(worktree)));
  return {
    PORT: String(first),
    DESKMOOT_PORT: String(first),
    DESKMOOT_PORT_LAST: String(first + RANGE_SIZE - 1),
  };
}

async function claimRange(folder: string, worktree: string): Promise<number> {
  const claims = livingClaims(folder);
  const own = [...claims].find(([, holder]) => holder === worktree)?.[0];
  if (own !== undefined) {
    utimesSync(join(folder, String(own)), new Date(), new Date());
    return own;
  }

  for (const first of candidates(folder, worktree, claims)) {
    if (!(await isRangeFree(first))) continue;
    writeFileSync(join(folder, String(first)), worktree);
    return first;
  }
  throw new Refusal("no-ports", `No ${RANGE_SIZE} ports in a row are free from ${LOWEST_PORT} up.`, {
    hint: "Stop the servers that earlier jobs left running, then: deskmoot resume",
  });
}

function livingClaims(folder: string): Map<number, string> {
  mkdirSync(folder, { recursive: true });
  const claims = new Map<number, string>();

  for (const name of readdirSync(folder).filter((each) => /^\d+$/.test(each))) {
    const holder = readFileSync(join(folder, name), "utf8");
    if (existsSync(holder)) claims.set(Number(name), holder);
    else rmSync(join(folder, name));
  }
  return claims;
}

/** Unclaimed ranges, then those unused for longest. The start varies, since other users keep other claims. */
function* candidates(folder: string, worktree: string, claims: Map<number, string>): Iterable<number> {
  const start = Number.parseInt(digest(worktree, 8), 16);
  for (let step = 0; step < RANGES; step++) {
    const first = LOWEST_PORT + ((start + step) % RANGES) * RANGE_SIZE;
    if (!claims.has(first)) yield first;
  }

  const uses = [...claims.keys()].map((first) => ({
    first,
    at: statSync(join(folder, String(first))).mtimeMs,
  }));
  for (const { first } of uses.sort((a, b) => a.at - b.at)) yield first;
}

async function isRangeFree(first: number): Promise<boolean> {
  const ports = Array.from({ length: RANGE_SIZE }, (_, index) => first + index);
  const probes = ports.flatMap((port) => [isFree(port, "127.0.0.1"), isFree(port, "::1")]);
  return (await Promise.all(probes)).every(Boolean);
}

/** Any other error means that there is no such address here, or that we may not listen at all. */
function isFree(port: number, host: string): Promise<boolean> {
  return new Promise((resolve) => {
    const server = process.getBuiltinModule("node:net").createServer((socket) => socket.destroy());
    server.once("error", (error) => resolve(systemCode(error) !== "EADDRINUSE"));
    server.listen({ port, host, exclusive: true }, () => server.close(() => resolve(true)));
  });
}
