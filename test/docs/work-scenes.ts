import { blocksOf } from "./pages.ts";
import { editing } from "./props.ts";

/** The scenes of pages about many jobs: backlogs, questions, workflows and watching them. */
export const WORK_SCENES = {
  // The last coordinator answers with the delegations that the reference shows.
  "docs/guides/ask-agents.md"(you) {
    editing(you);
    const plan = blocksOf("docs/reference/delegation.md").find(({ lang }) => lang === "json");
    const once = `if rmdir ~/to-plan 2>/dev/null; then exec cat ${you.root}/plan.json; fi`;
    you.write({ "plan.json": plan.value, "agents/claude.sh": `${once}\n${you.read("agents/claude.sh")}` });

    return {
      before: {
        "--max-jobs": () => you.prepare("mkdir ~/to-plan"),
        "job list": () => you.prepare("deskmoot job list | grep -F .build-"),
      },
    };
  },
};
