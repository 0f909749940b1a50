import { safeText } from "../../base/safe-text.ts";
import { createView } from "../../base/view.ts";
import { readSeatPage } from "../../features/status/seat-page.ts";
import { defineCommand } from "../call/command.ts";
import open from "../open.ts";
import { answerText, type HookAnswer, readEvent, shortened, whenSeated } from "./seated.ts";

export default defineCommand({
  input: {},
  examples: ["deskmoot hook brief"],
  details:
    "For an agent's session-start hook. Prints the page of ATDD_WORKFLOW_SEAT in the form that the event on " +
    "stdin calls for. Without a seat, and inside a job, it prints nothing.",

  stream: (_input, context) =>
    whenSeated<HookAnswer>(context, async function* ({ desk, address }) {
      const { hook_event_name: event } = await readEvent(context);
      const page = open.text(await readSeatPage(desk, address), createView(), { address });

      const opening = `You sit in the Deskmoot seat ${address}. "deskmoot guide" explains how to work from it.`;
      const shown = shortened(safeText(page, { colour: false }), `deskmoot open ${address}`);
      yield { event, text: `${opening}\n\n${shown}` };
    }),

  text: answerText,
});
