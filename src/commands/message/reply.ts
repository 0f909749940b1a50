import { postReply } from "../../desk/mail/post.ts";
import type { Context } from "../../engine/context.ts";
import { actingAs } from "../call/actor.ts";
import { type Posted, storeOnce } from "./stored.ts";

interface Reply {
  kind: "receipt" | "result";
  thread: string;
  message: string;
  from: string;
  body: string;
  label: string | undefined;
}

export async function storeReply(reply: Reply, context: Context): Promise<Posted> {
  const desk = await context.desk();
  return storeOnce(desk, context, { ...reply, from: actingAs(desk, reply.from, context) }, postReply);
}
