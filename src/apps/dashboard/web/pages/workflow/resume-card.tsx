import type { LatestHandoff } from "../../../../../desk/journal/handoff.ts";
import { inert } from "../../inert.ts";
import { Command } from "../../parts/command.tsx";
import { Facts } from "../../parts/facts.tsx";
import { Section } from "../../parts/section.tsx";
import { Time } from "../../parts/time.tsx";

/** Where the coordinator last sat, and how to take its session up again. */
export function ResumeCard({ handoff }: { handoff: LatestHandoff }) {
  const { pane, session, workdir, runtime, resume, author, updated_at } = handoff;

  return (
    <Section title="Resume" aside={<Time at={updated_at} />}>
      <div class="card padded stack mission-resume">
        <Facts
          facts={{
            Coordinator: author,
            Runtime: runtime,
            Pane: pane,
            Session: session && <code>{session}</code>,
            Folder: workdir && <code>{workdir}</code>,
          }}
        />
        <ResumeCommand command={resume} />
      </div>
    </Section>
  );
}

function ResumeCommand({ command }: { command: string | null }) {
  if (command === null) return <p class="muted small">A resume command needs the session's full UUID.</p>;

  // With its control characters spelt out, the command would lead to another folder.
  if (inert(command) !== command) {
    return <p class="muted small">The folder's name has control characters, so no command is offered.</p>;
  }
  return <Command command={command} />;
}
