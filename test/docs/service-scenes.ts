import { machine } from "../integrations/fleet/crew.ts";
import { standInGitHub } from "../integrations/github/stand-in/github.ts";
import { standInJev } from "../integrations/jev/stand-in.ts";
import { PROJECT, STATES, standInLinear, TEAM } from "../integrations/linear/stand-in.ts";
import { privatePostgres } from "../support/postgres.ts";
import { PROJECT_SHOP, SEATS, task } from "./props.ts";

/** The scenes of pages that need a service or a second machine. */
export const SERVICE_SCENES = {
  async "docs/jev.md"(you) {
    await standInJev(you);
    you.repo.commit({ "src/charge.ts": "charge();\n", "src/theme.ts": "paint();\n" });
    await you.prepare(`${PROJECT_SHOP}\n${task("retry-bug")}`);
  },

  async "docs/linear.md"(you) {
    await standInLinear(you);
    await you.prepare(`${SEATS}\n${task("retry-bug")}`);

    const states = Object.entries(STATES).map(([state, id]) => [`${state}: UUID`, `${state}: ${id}`]);
    const route = { "team_id: UUID": `team_id: ${TEAM}`, "project_id: UUID": `project_id: ${PROJECT}` };
    return { standIns: { ...route, ...Object.fromEntries(states) } };
  },

  async "docs/github.md"(you) {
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

  async "docs/fleet.md"(you) {
    const { url } = await privatePostgres(you);
    await you.prepare(`git clone --bare . ${you.root}/shop.git\ngit remote add origin ${you.root}/shop.git`);

    const agent = `sh ${you.root}/agents/codex.sh`;
    await machine(you, "worker", { claude: agent, codex: agent }).work(url);
    return { standIns: { "postgres://deskmoot:PASSWORD@db.internal/deskmoot": url } };
  },

  async "docs/sync.md"(you) {
    const remote = `${you.root}/desk.git`;
    const onFirstMachine = (lines) =>
      you.prepare(`export HOME=${you.home} XDG_DATA_HOME=${you.env.XDG_DATA_HOME}\ncd ~/desk\n${lines}`);
    const retitle = (title) => `deskmoot task amend shop retry-bug --title "${title}"\ndeskmoot sync`;

    async function leaveRunOpen(label) {
      await onFirstMachine(`cd; deskmoot --root desk workflow run gate.yaml --label ${label} || test $? = 3
deskmoot --root desk sync`);
      await you.prepare(`deskmoot sync\ndeskmoot workflow status ${label} --json`);
    }

    you.write({ "home/gate.yaml": 'stages: [{ name: ship, run: "true", approve: true }]\n' });
    await you.prepare(`git init --bare ${remote}
git clone . ${you.root}/second/src/shop
cp ~/.gitconfig ${you.root}/second`);

    return {
      standIns: { "git@example.com:team/desk.git": remote },
      before: {
        "deskmoot sync": () => you.prepare(`${PROJECT_SHOP}\n${task("retry-bug")}`),
        "git clone": () => you.type(`HOME=${you.root}/second XDG_DATA_HOME=${you.root}/second/data`),
        "conflict list": async () => {
          await onFirstMachine(retitle("Retry twice"));
          await you.prepare(retitle("Retry thrice"));
        },
        "deskmoot resume": () => leaveRunOpen("one"),
        "job cancel": () => leaveRunOpen("two"),
      },
    };
  },
};
