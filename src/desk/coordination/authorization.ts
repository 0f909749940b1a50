import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { type Authorization, TRANSFER_SCHEMA } from "../mail/authorization-schema.ts";
import { readMessage, recipientsOf } from "../mail/message.ts";
import { aliasResolver, mainSeat, OPERATOR } from "../seats/address.ts";

/** Refuses unless the message `id` is the operator's consent, to the main seat, to exactly what is needed. */
export function requireOperatorConsent(desk: Store, id: string | undefined, needed: Authorization): void {
  const [verb, noun] =
    needed.schema === TRANSFER_SCHEMA ? ["transfer", "transfer"] : ["supersede", "supersession"];
  const main = mainSeat(needed.project);
  const hint = `${OPERATOR} posts this to ${main} with --task-${verb}-authorization: ${JSON.stringify(needed)}`;
  const refuse = (message: string): Refusal => new Refusal("unauthorized", message, { hint });
  if (id === undefined) throw refuse(`${main} ${verb}s this task only with --authorization <message id>.`);

  const { thread, message } = readMessage(desk, id);
  if (message.from !== OPERATOR)
    throw refuse(`${id} is from ${message.from}, and only ${OPERATOR} authorizes.`);

  const reachesMain =
    thread.participants.includes(main) && recipientsOf(thread, message, aliasResolver(desk)).includes(main);
  if (!reachesMain) throw refuse(`${id} is not addressed to ${main}.`);
  if (!message.authorization) throw refuse(`${id} holds no authorization.`);

  const given: Record<string, unknown> = message.authorization;
  const wanted: Record<string, unknown> = needed;
  const differing = Object.keys({ ...wanted, ...given }).filter(
    (key) => !isDeepStrictEqual(given[key], wanted[key]),
  );
  if (differing.length > 0)
    throw refuse(`${id} authorizes another ${noun}: it differs in ${differing.join(", ")}.`);
}
