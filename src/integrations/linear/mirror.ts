import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { foldCase } from "../../store/letter-case.ts";
import { withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { accessFrom, authorize, keyIn, type MirrorConfig, readMirrorConfig } from "./config.ts";
import { canonicalIdOf, type MirrorPlan, type MirrorSubject, planProjection } from "./outgoing.ts";
import { type MirrorReceipt, mappedId, saveMapping, saveReceipt } from "./records.ts";

interface Request {
  subject: MirrorSubject;
  configPath: string;
  apply: boolean;
  authorization: string | undefined;
  /** For each request to Linear, in milliseconds. */
  timeout: number;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

export interface Mirrored extends Pick<MirrorReceipt, "mode" | "operation" | "route" | "linear_id"> {
  idempotency_key: string;
  sends: MirrorPlan["sends"];
  receipt: string;
}

export async function mirror(desk: Store, request: Request): Promise<Mirrored> {
  const config = readMirrorConfig(request.configPath, keyIn(request.env));
  if (!request.apply) return mirrorNow(desk, config, request);

  // The task is read under the lock, so a mirror that had to wait sends nothing stale.
  const name = digest(foldCase(canonicalIdOf(request.subject)), 32);
  const lock = desk.local("locks", "linear", `${name}.lock`);
  return withLock(lock, () => mirrorNow(desk, config, request), request.signal);
}

async function mirrorNow(desk: Store, config: MirrorConfig, request: Request): Promise<Mirrored> {
  const { subject, env, timeout, signal } = request;
  const canonicalId = canonicalIdOf(subject);
  const mapped = mappedId(desk, canonicalId);
  const route = { team_id: config.routing.team_id, project_id: config.routing.project_id };

  const facts: Omit<MirrorReceipt, "outcome"> = {
    mode: request.apply ? "live" : "dry-run",
    operation: subject.place ? "comment" : mapped ? "update" : "create",
    canonical_id: canonicalId,
    route,
    linear_id: mapped,
  };

  function finish(outcome: MirrorReceipt["outcome"], { sends }: MirrorPlan): Mirrored {
    const { mode, operation, linear_id } = facts;
    const receipt = saveReceipt(desk, { ...facts, outcome });
    return { mode, operation, idempotency_key: canonicalId, route, linear_id, sends, receipt };
  }

  try {
    const plan = planProjection(desk, config, subject, keyIn(env));
    if ("state_id" in plan.sends) facts.state_id = plan.sends.state_id;
    if (!request.apply) return finish("planned", plan);

    const authorization = authorize(config, request.authorization);
    const access = accessFrom(env);
    facts.authorization = authorization;
    saveReceipt(desk, { ...facts, outcome: "authorized" });

    const { sendToLinear } = await import("./projection.ts");
    const projected = await sendToLinear(plan, { route, canonicalId, mapped }, { access, timeout, signal });
    saveMapping(desk, canonicalId, projected.linear_id);
    Object.assign(facts, projected);
    return finish("projected", plan);
  } catch (error) {
    // A mistyped name is no decision of the mirror's, and stays out of its evidence.
    if (error instanceof Refusal && error.code.startsWith("linear-")) {
      const outcome = error.code === "linear-drift" ? "drift" : facts.authorization ? "failed" : "refused";
      saveReceipt(desk, { ...facts, outcome, reason: error.code });
    }
    throw error;
  }
}
