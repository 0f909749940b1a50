import { UsageError } from "../base/refusal.ts";
import {
  type Authorization,
  parseAuthorization,
  TRANSFER_SCHEMA,
} from "../desk/mail/authorization-schema.ts";
import { BODY_LIMIT_BYTES } from "../desk/mail/message.ts";
import { postMessage } from "../desk/mail/post.ts";
import { actingAs } from "./call/actor.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { storeOnce } from "./message/stored.ts";
import { labelField, senderField, threadField } from "./shared-fields.ts";

export default defineCommand({
  input: {
    thread: threadField,
    from: senderField,
    to: field.list("Participants or groups; by default all, which is everyone else in the thread", {
      commas: true,
      placeholder: "ADDRESS",
    }),
    body: field.longText("The message, of at most 1 MB", { maxBytes: BODY_LIMIT_BYTES }),
    label: labelField,
    expectsResult: field.flag(
      "Ask for an answer: the message stays open until every recipient has posted a result",
    ),
    taskTransferAuthorization: field.text("The operator's consent to one exact task transfer", {
      placeholder: "JSON",
    }),
    taskSupersedeAuthorization: field.text("The operator's consent to superseding one task as it is now", {
      placeholder: "JSON",
    }),
  },
  examples: [
    "deskmoot post T-20261010T122049Z-cart_7e5e12ab --from main@shop --to driver.cart@shop --expects-result --body 'Fix the totals.'",
  ],

  async run({ thread, from, to, label, expectsResult, ...input }, context) {
    const authorization = authorizationIn(input.taskTransferAuthorization, input.taskSupersedeAuthorization);
    const body = input.body ?? (authorization && consentTo(authorization));
    if (body === undefined)
      throw new UsageError("Missing --body.", {
        hint: "Give the message's text with --body or --body-file.",
      });

    const desk = await context.desk();
    const post = {
      thread,
      from: actingAs(desk, from, context),
      to: addressees(to),
      label,
      body,
      expectsResult,
      authorization,
    };
    return storeOnce(desk, context, post, postMessage);
  },

  text: ({ id }) => id,
});

function authorizationIn(transfer?: string, supersede?: string): Authorization | undefined {
  if (supersede === undefined) return transfer === undefined ? undefined : parseAuthorization(transfer);
  if (transfer === undefined) return parseAuthorization(supersede, "supersede");
  throw new UsageError("A message holds one authorization.", { hint: "Post each by itself." });
}

function consentTo(authorization: Authorization): string {
  const step = authorization.schema === TRANSFER_SCHEMA ? `go to ${authorization.to}` : "be superseded";
  return `${authorization.project}/${authorization.task} may ${step}.`;
}

function addressees(to: string[]): string[] | "all" {
  if (to.every((address) => address === "all")) return "all";
  if (to.includes("all")) throw new UsageError("--to takes either all or addresses, not both.");
  return to;
}
