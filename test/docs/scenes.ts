import { HOST_SCENES } from "./host-scenes.ts";
import { given } from "./props.ts";
import { RUN_SCENES } from "./run-scenes.ts";
import { SERVICE_SCENES } from "./service-scenes.ts";
import { WORK_SCENES } from "./work-scenes.ts";

/**
 * What each page takes for granted. A scene may give `standIns`, which replace texts such as a server's
 * address, and `before`, which says what happens just before the first command that holds those words.
 */
export const SCENES = {
  ...RUN_SCENES,
  ...WORK_SCENES,
  ...HOST_SCENES,
  ...SERVICE_SCENES,

  "docs/reference/troubleshooting.md": given('deskmoot run "Fix the retry bug" --check true'),

  async "docs/reference/migrating.md"(you) {
    you.repo.write({ "prompts/planner.md": "Plan before you act.\n" });
    await you.prepare(`deskmoot init ~/desk\ncp ${you.desk}/models.yaml ~/desk`);
  },
};
