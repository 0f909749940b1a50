import {
  Ban,
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CirclePlay,
  CircleSlash,
  CircleX,
  Clock,
  Eye,
  GitMerge,
  GitPullRequestArrow,
  type LucideIcon,
  Mail,
  TriangleAlert,
} from "lucide-preact";

/** Each has a class `tone-<name>` and the tokens `--<name>` and `--<name>-soft`. */
export type Tone = "good" | "warn" | "bad" | "busy" | "idle" | "accent";

const LOOKS: [Tone, LucideIcon, string[]][] = [
  ["good", CircleCheck, ["done", "completed", "passed", "approved", "proven"]],
  ["good", GitPullRequestArrow, ["ready", "unmerged"]],
  ["accent", GitMerge, ["landed", "merged"]],
  ["accent", Eye, ["review", "ranked"]],
  ["accent", Mail, ["owed", "mail-waiting"]],
  ["busy", CirclePlay, ["running", "active", "in_progress", "working", "elsewhere", "merging", "checking"]],
  ["busy", CircleDot, ["open", "claimed", "outside"]],
  ["warn", CirclePause, ["paused", "draining"]],
  [
    "warn",
    TriangleAlert,
    [
      "interrupted",
      "stalled",
      "stale",
      "seat-unverified",
      "unverified",
      "unattended",
      "changes_requested",
      "escalated",
      "returned",
      "setback",
    ],
  ],
  ["warn", Ban, ["blocked", "seat-blocked", "shut"]],
  ["bad", CircleX, ["failed", "rejected", "error", "unreadable", "red", "gave_up", "conflict", "lost"]],
  ["idle", Clock, ["waiting", "queued", "pending"]],
  ["idle", CircleDashed, ["todo", "unassigned", "unproven"]],
  ["idle", CircleSlash, ["cancelled", "discarded", "superseded", "replaced", "skipped", "retired", "closed"]],
];

const WORDS = new Map([
  ["ready", "ready to land"],
  ["unmerged", "to merge"],
  ["shut", "gate shut"],
  ["review", "in review"],
  ["todo", "to do"],
  ["owed", "result owed"],
]);

/** How a state of any record shows. One that is not listed is grey. */
export function lookOf(state: string): { tone: Tone; Icon: LucideIcon; word: string } {
  const [tone, Icon] = LOOKS.find(([, , states]) => states.includes(state)) ?? (["idle", Circle] as const);
  return { tone, Icon, word: WORDS.get(state) ?? state.replaceAll(/[-_]/g, " ") };
}

/** An icon and a word, so that colour is never the only sign. `label` replaces the word. */
export function StateBadge({ state, label }: { state: string; label?: string }) {
  const { tone, Icon, word } = lookOf(state);

  return (
    <span class={`badge tone-${tone}`}>
      <Icon size={13} strokeWidth={2.25} />
      {label ?? word}
    </span>
  );
}
