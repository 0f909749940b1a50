import type { Task } from "../../../../../desk/tasks/task.ts";
import { Markdown } from "../../parts/markdown.tsx";
import { Section } from "../../parts/section.tsx";

/** The task's body, where it says more than the title. */
export function Brief({ title, body }: Pick<Task, "title" | "body">) {
  if (!body?.trim() || body.trim() === title) return null;

  return (
    <Section title="Brief">
      <div class="card padded">
        <Markdown text={body} />
      </div>
    </Section>
  );
}
