import type { JournalEntry } from "../../../api/workflow/mission-log.ts";
import { Command } from "../../parts/command.tsx";
import { Time } from "../../parts/time.tsx";

export function Journal({ label, notes }: { label: string; notes: JournalEntry[] }) {
  if (notes.length === 0) {
    return (
      <div class="card padded stack">
        <p class="muted">No notes yet. A note tells whoever comes next what happened.</p>
        <Command command={`deskmoot workflow note ${label} "What happened"`} />
      </div>
    );
  }

  return (
    <ol class="card padded plain-list mission-journal">
      {notes.map(({ id, author, body, created_at, status, remembered }) => (
        <li key={id}>
          <div class="mission-meta">
            {author && <strong>{author}</strong>}
            <Time at={created_at} />
            {status !== undefined && (
              <span class="count">status: {status.replaceAll("_", " ") || "unset"}</span>
            )}
            {remembered && <span class="count">remembered</span>}
          </div>
          <p class="mission-text">{body}</p>
        </li>
      ))}
    </ol>
  );
}
