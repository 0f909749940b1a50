import "./workflow.css";
import "./workflow/job-counts.css";
import type { OutputOf } from "../../api/query.ts";
import type { log } from "../../api/workflows.ts";
import { Decide } from "../actions/decide.tsx";
import { useQuery } from "../data.ts";
import { countOf } from "../parts/format.tsx";
import { PageHeader } from "../parts/layout.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { useParam } from "../parts/url.ts";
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
            decisionsOf={(run) => <Decide subject={{ run }} />}
            olderRuns={<Older noun="run" log={data} />}
            olderNotes={<Older noun="note" log={data} />}
          />
        )}
      </Loaded>
    </>
  );
}

function Older({ noun, log: data }: { noun: "run" | "note"; log: OutputOf<typeof log> }) {
  const shown = data[`${noun}s`].length;
  const total = data[`${noun}_count`];
  const [, setShown] = useParam(`${noun}s`);
  if (shown >= total) return null;

  if (!data.canGrow[`${noun}s`]) {
    return (
      <p class="muted small">
        For {countOf(total - shown, `older ${noun}`)}, use <code>deskmoot workflow export {data.label}</code>.
      </p>
    );
  }

  const next = Math.min(total, Math.max(shown * 2, 10));
  return (
    <button type="button" class="button mission-older" onClick={() => setShown(String(next))}>
      Show {countOf(next - shown, `older ${noun}`)}
    </button>
  );
}
