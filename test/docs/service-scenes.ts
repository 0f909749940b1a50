import { machine } from "../integrations/fleet/crew.ts";
import { standInGitHub } from "../integrations/github/stand-in/github.ts";
import { standInJev } from "../integrations/jev/stand-in.ts";
import { PROJECT, STATES, standInLinear, TEAM } from "../integrations/linear/stand-in.ts";
import { privatePostgres } from "../support/postgres.ts";
import { PROJECT_SHOP, task } from "./props.ts";

/** The scenes of pages that need a service or a second machine. */
export const SERVICE_SCENES = {
  async "docs/reference/services.md"(you) {
    await standInJev(you);
    await standInLinear(you);
    you.repo.commit({ "src/charge.ts": "charge();\n", "src/theme.ts": "paint();\n" });
    await you.prepare(`${PROJECT_SHOP}\n${task("retry-bug")}`);

    const states = Object.entries(STATES).map(([state, id]) => [`${state}: UUID`, `${state}: ${id}`]);
    const route = { "team_id: UUID": `team_id: ${TEAM}`, "project_id: UUID": `project_id: ${PROJECT}` };
    return { standIns: { ...route, ...Object.fromEntries(states) } };
  },

  async "docs/guides/work-with-github.md"(you) {
    const github = await standInGitHub(you, you.repo);
    const pull = github.openPull({ title: "Add limits", files: { "limit.txt": "ten\n" } });
    const issue = github.openIssue("The empty cart crashes");

    // Every head is green from the start, so no command waits for CI.
    const green = ({ commit }, id) => ({ id, commit, name: "ci", state: "success", summary: "" });
    Object.defineProperty(github, "statuses", { get: () => github.pulls.map(green) });

    const numbered = (prefix) => [`${prefix}17`, `${prefix}${issue.number}`];
    const issues = Object.fromEntries(["--from-issue ", "issue-"].map(numbered));
    return { standIns: { "--pr 42": `--pr ${pull.number}`, ...issues } };
  },

  async "docs/guides/use-several-machines.md"(you) {
    const { url } = await privatePostgres(you);
    const remote = `${you.root}/desk.git`;
    const onFirstMachine = (lines) =>
      you.prepare(
        `export ATDD_WORKFLOW_ROOT=${you.home}/desk HOME=${you.home} XDG_DATA_HOME=${you.env.XDG_DATA_HOME}\ncd\n${lines}`,
      );
    const retitle = (title) => `deskmoot task amend shop retry-bug --title "${title}"\ndeskmoot sync`;

    async function leaveRunOpen() {
      await onFirstMachine("deskmoot workflow run gate.yaml || test $? = 3\ndeskmoot sync");
      await you.prepare("deskmoot sync\ndeskmoot workflow status gate --json");
    }

    async function startWorker() {
      const agent = `sh ${you.root}/agents/codex.sh`;
      await machine(you, "worker", { claude: agent, codex: agent }).work(url);
    }

    you.write({ "home/gate.yaml": 'name: gate\nstages: [{ name: ship, run: "true", approve: true }]\n' });
    await you.prepare(`git init --bare ${remote}
git clone --bare . ${you.root}/shop.git
git remote add origin ${you.root}/shop.git
git clone ${you.root}/shop.git ${you.root}/second/src/shop
cp ~/.gitconfig ${you.root}/second`);

    return {
      standIns: {
        "git@example.com:team/desk.git": remote,
        "postgres://deskmoot:PASSWORD@db.internal/deskmoot": url,
      },
      before: {
        "deskmoot sync": () => you.prepare(`${PROJECT_SHOP}\n${task("retry-bug")}`),
        "git clone": () => you.type(`HOME=${you.root}/second XDG_DATA_HOME=${you.root}/second/data`),
        "conflict list": async () => {
          await onFirstMachine(retitle("Retry twice"));
          await you.prepare(retitle("Retry thrice"));
        },
        "deskmoot resume": leaveRunOpen,
        "worker list": startWorker,
      },
    };
  },
};
