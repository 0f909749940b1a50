import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { brief } from "../../events.ts";
import type { Emit } from "./events.ts";
import { commandOf, permissionOutcome, pathsOf, permits, type Rights } from "./permission.ts";

const VERBS: Record<string, string> = { execute: "running", edit: "editing", read: "reading" };

/** Our side of one prompt: it passes on what the agent does, and answers what the agent asks. */
export class AcpTurn {
  /** Until the prompt is sent, updates only replay the history of a loaded session. */
  begun = false;
  cancelled = false;
  private messageId: string | undefined;
  private readonly openCalls = new Map<string, ToolCallUpdate>();
  private readonly rights: Rights;
  private readonly emit: Emit;

  constructor(rights: Rights, emit: Emit) {
    this.rights = rights;
    this.emit = emit;
  }

  hear(update: SessionUpdate): void {
    if (!this.begun) return;

    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (update.content.type === "text") this.say(update.content.text, update.messageId);
        break;
      case "agent_thought_chunk":
        this.emit({ type: "thought" });
        break;
      case "tool_call":
        this.follow(update);
        break;
      case "tool_call_update":
        if (this.openCalls.has(update.toolCallId)) this.follow(update);
        break;
      case "usage_update":
        if (update.cost?.currency === "USD")
          this.emit({ type: "usage", usage: { cost_usd: update.cost.amount } });
    }
  }

  answer({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    if (this.cancelled) return { outcome: { outcome: "cancelled" } };

    const call = this.follow(toolCall);
    const permitted = permits(call, this.rights);
    const outcome = permissionOutcome(permitted, options, this.rights.mode);
    if (!permitted || outcome.outcome === "cancelled") {
      const what =
        call.kind === "execute" ? this.subjectOf(call) : `${call.kind ?? "tool"} ${this.subjectOf(call)}`;
      this.emit({ type: "denied", what: brief(what) });
      this.end(call.toolCallId);
    }
    return { outcome };
  }

  /** A new id begins a new message, whose first line must not run on from the last one's. */
  private say(text: string, messageId: string | null | undefined): void {
    const isNew = messageId && this.messageId && messageId !== this.messageId;
    this.messageId = messageId ?? this.messageId;
    this.emit({ type: "text", text: isNew ? `\n\n${text}` : text });
  }

  /** Gives all that is known of the call, since an update names only the fields that changed. */
  private follow(update: ToolCallUpdate): ToolCallUpdate {
    const id = update.toolCallId;
    const known = this.openCalls.get(id);
    const changes = Object.entries(update).filter(([, value]) => value !== undefined && value !== null);
    const call: ToolCallUpdate = { ...known, ...Object.fromEntries(changes), toolCallId: id };
    this.openCalls.set(id, call);

    const activity = brief(`${VERBS[call.kind ?? ""] ?? "using"} ${this.subjectOf(call)}`);
    this.emit({ type: "tool", id, activity });
    if (call.status === "completed" || call.status === "failed") this.end(id);
    return call;
  }

  private end(id: string): void {
    this.openCalls.delete(id);
    this.emit({ type: "tool_end", id });
  }

  private subjectOf(call: ToolCallUpdate): string {
    if (call.kind === "execute") return commandOf(call) ?? call.title ?? "a command";

    const [path = call.title ?? "with no name"] = pathsOf(call);
    const inside = `${this.rights.folder}/`;
    return path.startsWith(inside) ? path.slice(inside.length) : path;
  }
}
