import { maskData } from "../../../base/secrets/mask.ts";
import type { Context } from "../../../engine/context.ts";
import { loadActions } from "../../../engine/registry.ts";
import { missionLog } from "../api/workflow/mission-log.ts";
import { MissionLogView } from "../web/pages/workflow/mission-log.tsx";
import { reportDocument } from "./document.tsx";
import { readTaskReport } from "./task-content.ts";
import { TaskReport } from "./task-report.tsx";

export type ReportSubject = { label: string } | { project: string; id: string };

export async function renderReport(context: Context, subject: ReportSubject): Promise<string> {
  const desk = await context.desk({ orEmpty: "label" in subject });
  const scope = { context, desk, actions: await loadActions(context.registry) };

  if ("label" in subject) {
    const log = maskData(missionLog(subject.label, scope));
    return reportDocument(log.label, () => <MissionLogView log={log} />);
  }

  const content = maskData(await readTaskReport(subject, scope));
  return reportDocument(content.detail.task.title, () => <TaskReport {...content} />);
}
