import * as v from "valibot";
import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { aliasResolver } from "./address.ts";
import { type Header, NO_HANDOVER, parseHandover } from "./handover-text.ts";
import { seatFolder } from "./seat.ts";

export const HANDOVER_BYTES = 128 * 1024;

const HandoverSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/handover/v1")),
  seat: v.string(),
  handover_id: v.string(),
  supersedes: v.string(),
  /** The ids before the one that it supersedes, oldest first. */
  earlier: v.optional(v.array(v.string())),
  recorded_at: v.string(),
  text: v.string(),
});

/** What an agent that leaves a seat tells the next one. */
export type Handover = v.InferOutput<typeof HandoverSchema>;

const HANDOVER: RecordKind<Handover> = { noun: "handover", schema: HandoverSchema };

function handoverFile(address: string): string {
  return `${seatFolder(address)}/handover.yaml`;
}

export function findHandover(desk: Store, address: string): Handover | undefined {
  return desk.find(HANDOVER, handoverFile(address));
}

/** The header of a text that could be recorded now. Any other text is refused with all of its faults. */
export function checkHandover(desk: Store, seat: string, text: string): Header {
  const { header, rejections } = parseHandover(text, {
    seat,
    recorded: findHandover(desk, seat)?.handover_id,
    isAlias: (address) => aliasResolver(desk)(address) === seat,
  });
  if (header && rejections.length === 0) return header;

  const listed = rejections.map(({ line, code, message }) => `  line ${line}: ${code}: ${message}`);
  throw new Refusal("bad-handover", `The handover of ${seat} is rejected:\n${listed.join("\n")}`, {
    hint: `Correct these lines. For the form and a fresh header: deskmoot handover ${seat} --template`,
  });
}

/** Checked under the record's lock, so that only one text can supersede a given handover. */
export function recordHandover(desk: Store, seat: string, text: string): Handover {
  return desk.update(HANDOVER, handoverFile(seat), (last): Handover => {
    // A command that was killed after its write can be repeated.
    if (last?.text === text) return last;

    const { id, supersedes } = checkHandover(desk, seat, text);
    const schema = "atdd-workflow/handover/v1";
    const earlier =
      last && last.supersedes !== NO_HANDOVER ? [...(last.earlier ?? []), last.supersedes] : undefined;
    return { ...last, schema, seat, handover_id: id, supersedes, earlier, recorded_at: now(), text };
  });
}
