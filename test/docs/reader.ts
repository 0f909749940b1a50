import { join } from "node:path";
import { quote } from "shell-quote";
import { scratch } from "../support/scratch.ts";

/** An id as a page shows it, such as `run-4f1c2ab9` or `M-20261010T122049Z-dispatch_7e5e12ab`. */
const SAMPLE_ID = /(?<![\w-])([A-Za-z][\w-]*[-_])(?=[a-f]*\d)([\da-f]{6,})(?![\w-])/g;

const AGENT = `prompt=$(cat)
case "$DESKMOOT_ACTION $prompt" in
  implement*) echo done > "$DESKMOOT_JOB.txt"; echo "I made the change." ;;
  review*) echo '{"decision": "approved", "summary": "It does what was asked."}' ;;
  *"Markdown checklist"*) printf '%s\\n' "- [ ] Store the cards (id: cards)" "  - done when: they are stored" ;;
  *) echo "Here is what I found." ;;
esac`;

/** Somebody at a shell, who has installed Deskmoot and told Git their name. */
export function shell() {
  const world = scratch();
  const session = join(world.root, "session.sh");
  let screen = "";

  world.write({
    [session]: "",
    "home/.gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
    "bin/deskmoot": `#!/bin/sh\nexec ${quote([process.execPath, world.program()])} "$@"\n`,
  });

  /** The reader copies the id of that shape that was printed last. */
  function printedId(sample, prefix, digits) {
    const shape = `${prefix.replace(/\d/g, "\\d")}[\\da-f]{${digits.length}}`;
    const printed = screen.match(new RegExp(`(?<![\\w-])${shape}\\b`, "g"));
    if (!printed) throw new Error(`No command has printed an id like ${sample}.\n${screen}`);
    return printed.at(-1);
  }

  /** Each command has a shell of its own, which takes over the last one's variables and folder. */
  async function type(command, status = 0) {
    const script = `set -o allexport -o pipefail; . "$0"; cd "$PWD"
trap 'export -p > "$0"' EXIT
${command}`;

    const ended = await world.spawn(["bash", "--norc", "-c", script, session]).finished;
    screen += `${ended.stderr}${ended.stdout}`;
    if (ended.status === status) return ended.stdout.trim();
    throw new Error(`${command}\nexits ${ended.status}, not ${status}:\n${ended.stderr}${ended.stdout}`);
  }

  /** Runs a script that the page takes for granted, which stops at its first failure. */
  const prepare = (script) => type(`(set -e\n${script}\n)`);

  const withPrintedIds = (command) => command.replace(SAMPLE_ID, printedId);

  return { ...world, type, prepare, withPrintedIds };
}

/** Such a shell in the repository ~/code/shop, whose agents `claude` and `codex` are scripts. */
export function reader() {
  const you = shell();

  // Starting the real npm would take longer than all the rest of a run.
  you.write({ "bin/npm": null });
  you.write({ "bin/npm": "#!/bin/sh\ntest -f package.json\n" });
  you.agents({ claude: AGENT, codex: AGENT });
  const repo = you.repository(
    { "README.md": "A shop.\n", "package.json": '{ "scripts": { "test": "node --test" } }\n' },
    { name: "home/code/shop" },
  );
  return { ...you, repo };
}
