import type { show, timeline } from "../../api/jobs.ts";
import { useQuery } from "../data.ts";
import { PageHeader } from "../parts/layout.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { useParam } from "../parts/url-state.ts";
import { JobView } from "./job/job-view.tsx";
import { RunView } from "./job/run-view.tsx";
import "./job.css";

export default function JobPage({ id }: { id: string }) {
  const [page] = useParam("page");
  const answer = useQuery<typeof show>("jobs/show", { id });
  const lanes = useQuery<typeof timeline>("jobs/timeline", { id, page });

  return (
    <>
      {!answer.data && answer.error && <PageHeader title={id} back={{ href: "/jobs", label: "Jobs" }} />}
      <Loaded answer={answer}>
        {({ run, job }) =>
          job ? (
            <JobView key={job.id} job={job} run={run} timeline={lanes} />
          ) : (
            <RunView run={run} timeline={lanes} />
          )
        }
      </Loaded>
    </>
  );
}
