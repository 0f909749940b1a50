import * as v from "valibot";
import { digest, now, requireName } from "../../base/names.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { OPERATOR } from "../../desk/seats/address.ts";
import { everyRow } from "../../store/listing.ts";
import { readRecordText } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import { createWhole, writeWhole } from "../../store/write.ts";
import { decode } from "../../store/yaml/decode.ts";
import { encode } from "../../store/yaml/document.ts";
import { BoundPaneSchema, differences, type Grant, listLaunches, TargetSchema, text } from "./records.ts";

const SCHEMA = "atdd-flow/exact-session-adoption-authorization/v1";
const ISSUE_ANOTHER = "Have the operator issue another: deskmoot pi runtime authorize-adoption --help";

const AuthorizationSchema = v.looseObject({
  schema: v.literal(SCHEMA),
  id: text,
  issued_by: text,
  created_at: text,
  seat: text,
  pi_session: text,
  pi_session_path: text,
  source: BoundPaneSchema,
  target: TargetSchema,
});

/** The operator's word that one Pi session may move from one pane to another, once. */
type Authorization = v.InferOutput<typeof AuthorizationSchema>;

type AdoptionTuple = Pick<Authorization, "seat" | "pi_session" | "pi_session_path" | "source" | "target">;

function stemOf(id: string): string {
  if (!/^A-[A-Za-z0-9_-]+$/.test(id)) {
    throw new UsageError(`${JSON.stringify(id)} is not the id of an authorization.`, {
      hint: "Write A- and then letters, digits, hyphens or underscores, such as A-main-1.",
    });
  }
  return `.atdd-flow/exact-session-adoption-authorizations/${requireName("authorization", id)}`;
}

export function issueAuthorization(
  desk: Store,
  id: string,
  actor: string,
  tuple: AdoptionTuple,
): Authorization & Grant {
  const stem = stemOf(id);
  if (actor !== OPERATOR) {
    throw new Refusal("not-operator", `Only ${OPERATOR} can authorize an adoption, not ${actor}.`, {
      hint: "Ask the operator to run this command.",
    });
  }

  const authorization: Authorization = { schema: SCHEMA, id, issued_by: actor, created_at: now(), ...tuple };
  const bytes = encode(authorization);
  const hash = digest(bytes, 64);

  desk.locked(`${stem}.yaml`, () => {
    if (readRecordText(desk.path(`${stem}.yaml`)) !== undefined) {
      throw new Refusal("exists", `The authorization ${id} exists, and is never changed.`, {
        hint: "Choose another id.",
      });
    }
    // The digest comes first: alone it authorizes nothing, and a repeat overwrites it.
    writeWhole(desk.path(`${stem}.sha256`), `${hash}\n`);
    createWhole(desk.path(`${stem}.yaml`), bytes);
  });
  return { ...authorization, hash };
}

function readAuthorization(desk: Store, id: string): Authorization & Grant {
  const stem = desk.path(stemOf(id));
  const bytes = readRecordText(`${stem}.yaml`);
  if (bytes === undefined) {
    throw new Refusal("not-found", `There is no authorization ${id}.`, { hint: ISSUE_ANOTHER });
  }

  const hash = digest(bytes, 64);
  if (readRecordText(`${stem}.sha256`)?.trim() !== hash) {
    throw new Refusal("bad-authorization", `The authorization ${id} does not match its digest.`, {
      hint: ISSUE_ANOTHER,
    });
  }
  return { ...decode(AuthorizationSchema, `${stem}.yaml`, bytes), hash };
}

/** Refuses unless the operator authorized exactly this move, and no launch has made it yet. */
export function requireAdoptionGrant(desk: Store, id: string, tuple: AdoptionTuple): Grant {
  const authorization = readAuthorization(desk, id);
  const wrong = differences({ id, issued_by: OPERATOR, ...tuple }, authorization);
  if (wrong) {
    throw new Refusal("bad-authorization", `The authorization ${id} is for something else: ${wrong}.`, {
      hint: ISSUE_ANOTHER,
    });
  }

  const launches = everyRow(listLaunches(desk, tuple.seat));
  if (launches.some(({ receipt }) => receipt.relocation?.authorization.id === id)) {
    throw new Refusal("authorization-spent", `A launch has already used the authorization ${id}.`, {
      hint: ISSUE_ANOTHER,
    });
  }
  return { id, hash: authorization.hash };
}
