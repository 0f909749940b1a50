import prettyMs from "pretty-ms";
import { UsageError } from "../../base/refusal.ts";
import { configuredQueue } from "../../engine/fleet.ts";
import { readFleet } from "../../integrations/fleet/queue/open.ts";
import type { FleetWorker } from "../../integrations/fleet/queue/queue.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    queue: field.text("The fleet's PostgreSQL; by default DESKMOOT_QUEUE", { placeholder: "URL" }),
  },
  examples: ["deskmoot worker list", "deskmoot worker list --queue postgres://deskmoot@db.internal/deskmoot"],
  details:
    "A worker that has been silent for 30 seconds shows as lost, and leaves the list after an hour. " +
    "Jobs that wait for a project or agent that no worker takes get a warning.",

  async run({ queue }, { env, warn }): Promise<FleetWorker[]> {
    const url = queue ?? configuredQueue(env);
    if (url === undefined) {
      throw new UsageError("No queue is given, so there is no fleet to list.", {
        hint: "Give --queue postgres://…, or set DESKMOOT_QUEUE.",
      });
    }

    const { workers, backlog } = await readFleet(url);
    for (const { label, queued } of backlog.filter(({ unserved }) => unserved)) {
      warn(`No worker takes the jobs for ${label}. Waiting: ${queued}.`);
    }
    return workers;
  },

  text(workers, view) {
    if (workers.length === 0) return "No workers.";

    const rows = workers.map(({ id, state, host, jobs, capacity, projects, agents, seen_at }) => [
      id,
      state,
      host,
      `${jobs.length}/${capacity}`,
      projects.join(","),
      agents.join(","),
      `${prettyMs(Math.max(1000, Date.now() - Date.parse(seen_at)), { compact: true })} ago`,
    ]);
    const headings = ["WORKER", "STATE", "HOST", "JOBS", "PROJECTS", "AGENTS", "SEEN"].map(view.dim);
    return view.columns([headings, ...rows.map((row) => row.map((cell) => view.oneLine(cell)))]);
  },
});
