import "./workflow.css";
import "./workflow/job-counts.css";
import type { log } from "../../api/workflows.ts";
import { useQuery } from "../data.ts";
import { plural } from "../parts/format.ts";
import { PageHeader } from "../parts/layout.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { useParam } from "../parts/url-state.ts";
import { MissionLogView } from "./workflow/mission-log.tsx";

const BACK = { href: "/workflows", label: "Workflows" };

export default function Workflow({ label }: { label: string }) {
  const [runs] = useParam("runs");
  const [notes] = useParam("notes");
  const answer = useQuery<typeof log>("workflows/log", { label, runs, notes });

  return (
    <>
      {!answer.data && <PageHeader title={label} back={BACK} />}
      <Loaded answer={answer}>
        {(data) => (
          <MissionLogView
            log={data}
            back={BACK}
            olderRuns={
              <Older
                label={label}
                noun="run"
                shown={data.runs.length}
                total={data.run_count}
                canGrow={data.canGrow.runs}
              />
            }
            olderNotes={
              <Older
                label={label}
                noun="note"
                shown={data.notes.length}
                total={data.note_count}
                canGrow={data.canGrow.notes}
              />
            }
          />
        )}
      </Loaded>
    </>
  );
}

interface OlderProps {
  label: string;
  noun: "run" | "note";
  shown: number;
  total: number;
  canGrow: boolean;
}

function Older({ label, noun, shown, total, canGrow }: OlderProps) {
  const [, setShown] = useParam(`${noun}s`);
  if (shown >= total) return null;

  if (!canGrow) {
    return (
      <p class="muted small">
        For {plural(total - shown, `older ${noun}`)}, use <code>deskmoot workflow export {label}</code>.
      </p>
    );
  }

  const next = Math.min(total, Math.max(shown * 2, 10));
  return (
    <button type="button" class="button mission-older" onClick={() => setShown(String(next))}>
      Show {plural(next - shown, `older ${noun}`)}
    </button>
  );
}
