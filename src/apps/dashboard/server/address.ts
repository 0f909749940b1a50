import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import * as v from "valibot";
import { digest } from "../../../base/names.ts";
import { Refusal, systemCode } from "../../../base/refusal.ts";
import { dashboardsFolder } from "../../../desk/locate.ts";
import type { Context } from "../../../engine/context.ts";
import { createWhole } from "../../../store/write.ts";

const HOST = "127.0.0.1";
const ANY_PORT = 0;

const tokenSchema = v.pipe(v.string(), v.regex(/^[\w-]{32}$/));

const addressSchema = v.object({
  port: v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65_535)),
  /** It only reads. */
  token: tokenSchema,
});

type Stored = v.InferOutput<typeof addressSchema>;

export interface Address extends Stored {
  /** It ends with this server, since whoever listens on the port afterwards can get it from an open page. */
  act_token: string;
}

/** A browser sends a fragment to nobody, so the token is in no request line and no Referer. */
export function urlOf(port: number, token: string): string {
  return `http://${HOST}:${port}/#token=${token}`;
}

/** Outside the Desk, which may be read-only, shared with other users or not yet made. */
export function addressFile(deskRoot: string, env: NodeJS.ProcessEnv): string {
  return join(dashboardsFolder(env), `${digest(deskRoot, 16)}.json`);
}

/** Listens where the last server of this Desk did, and with its token for reading, so that open pages come back. */
export async function takeAddress(
  server: Server,
  file: string,
  asked: { port: number | undefined; newToken: boolean },
  context: Context,
): Promise<Address> {
  const last = recall(file);
  const wanted = asked.port ?? last?.port ?? ANY_PORT;

  const obstacle = await listen(server, wanted);
  if (obstacle && (asked.port !== undefined || (await listen(server, ANY_PORT)))) {
    throw new Refusal("port-unavailable", `Port ${wanted} ${obstacle}.`, {
      hint: "Name another with --port, or leave --port out to get a free one.",
    });
  }
  if (obstacle) context.warn(`Port ${wanted}, which this Desk's dashboard had last, ${obstacle}.`);

  // Open pages go on offering the old token to the old port, whoever listens there now.
  const { port } = server.address() as AddressInfo;
  const kept = last?.port === port && !asked.newToken ? last : undefined;

  const stored = kept ?? { port, token: newToken() };
  if (!kept) remember(file, stored, context);
  return { ...stored, act_token: newToken() };
}

function newToken(): string {
  return randomBytes(24).toString("base64url");
}

const OBSTACLES: Record<string, string> = { EADDRINUSE: "is in use", EACCES: "is not open to you" };

/** Says what is in the way, if anything. */
async function listen(server: Server, port: number): Promise<string | undefined> {
  try {
    await once(server.listen(port, HOST), "listening");
    return undefined;
  } catch (error) {
    const obstacle = OBSTACLES[systemCode(error) ?? ""];
    if (!obstacle) throw error;
    return obstacle;
  }
}

function recall(file: string): Stored | undefined {
  try {
    return v.parse(addressSchema, JSON.parse(readFileSync(file, "utf8")));
  } catch {
    // Missing or damaged: a new address serves as well.
    return undefined;
  }
}

function remember(file: string, address: Stored, context: Context): void {
  try {
    rmSync(file, { force: true });
    createWhole(file, `${JSON.stringify(address)}\n`, 0o600);
  } catch (error) {
    context.warn(`The read-only link will stop working after a restart. ${(error as Error).message}`);
  }
}
