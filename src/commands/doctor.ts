import { section, sections, type View } from "../base/view.ts";
import { plural } from "../base/wording.ts";
import { loadActions } from "../engine/registry.ts";
import { AREAS, examineAll } from "../features/doctor/examine.ts";
import { type Finding, takeSurvey } from "../features/doctor/survey.ts";
import { defineCommand, EXIT } from "./call/command.ts";

export default defineCommand({
  input: {},
  examples: ["deskmoot doctor"],
  details:
    "It repairs and removes nothing: each finding names its remedy. Only a fault makes the exit status 1; " +
    "warnings, such as what a killed run left behind, do not. Faults are a missing or old Git, no agent that can " +
    "work, a broken record or dependency, and a missing repository that has open tasks.",

  async run(_input, context) {
    const survey = takeSurvey(
      await context.desk({ orEmpty: true }),
      await loadActions(context.registry),
      context.env,
    );

    const findings = await examineAll(survey);
    return { ok: findings.every(({ level }) => level !== "fault"), desk: survey.desk.root, findings };
  },

  text({ findings }, view) {
    const areas = Object.keys(AREAS).map((name) => {
      const rows = findings.filter(({ area }) => area === name).flatMap((finding) => rowsOf(finding, view));
      return section(name, view.columns(rows) || "none", view);
    });
    return sections([...areas, `${tally(findings, "fault")}, ${tally(findings, "warning")}.`]);
  },

  exitStatus: ({ ok }) => (ok ? EXIT.done : EXIT.failed),
});

function rowsOf({ level, message, remedy }: Finding, view: View): string[][] {
  const paint = { ok: view.green, warning: view.yellow, fault: view.red }[level];
  return [[paint(level), message], ...(remedy?.split("\n") ?? []).map((line) => ["", view.command(line)])];
}

function tally(findings: Finding[], level: Finding["level"]): string {
  return plural(findings.filter((finding) => finding.level === level).length, level);
}
