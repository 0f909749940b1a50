import { cyclesAmong } from "../../desk/tasks/dependencies.ts";
import { taskWords } from "../status/next-step.ts";
import { type Finding, fault } from "./finding.ts";
import type { Survey } from "./survey.ts";

export function examineCycles({ tasks }: Survey): Finding[] {
  return cyclesAmong(tasks.rows).map(({ task, shown }) =>
    fault(
      `These tasks wait for each other: ${shown}.`,
      `deskmoot task amend ${taskWords(task)} --depends-on '<the others>'`,
    ),
  );
}
