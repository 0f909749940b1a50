import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import which from "which";

// A test that runs commands in this process puts its world's PATH in the place of this one.
const MACHINE_PATH = process.env.PATH;

/**
 * Real tmux on a socket inside the world, and on the world's PATH. The server starts with the first pane,
 * and ends with the world. Even a call without `-S` reaches no server outside it.
 */
export function privateTmux(world, name = "tmux") {
  const program = join(world.bin, "tmux");
  if (!existsSync(program)) symlinkSync(which.sync("tmux", { path: MACHINE_PATH }), program);
  Object.assign(world.env, { TMUX_TMPDIR: world.env.TMPDIR, SHELL: join(world.bin, "sh") });

  // A pane starts a login shell, which would otherwise take the system's PATH.
  world.write({ "home/.profile": `PATH=${world.bin}\n` });

  const socket = join(world.root, `${name}.sock`);
  const run = (...args) =>
    execFileSync(program, ["-u", "-f", "/dev/null", "-S", socket, ...args], {
      cwd: world.home,
      env: { LANG: "C.UTF-8", ...world.env },
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();
  const show = (pane, format) => run("display-message", "-p", "-t", pane, format);
  const screen = (pane) => run("capture-pane", "-p", "-J", "-S", "-", "-t", pane);

  return {
    socket,
    run,
    show,
    /** The pane's text, with its history and with wrapped lines joined. */
    screen,

    /** Opens a session that runs `argv`, or a shell, and gives the id of its pane. */
    pane(argv = [], { cwd = world.home, env = {} } = {}) {
      const variables = Object.entries(env).flatMap(([key, value]) => ["-e", `${key}=${value}`]);
      const shape = ["-x", "160", "-y", "50", "-c", cwd];
      return run("new-session", "-d", "-P", "-F", "#{pane_id}", ...shape, ...variables, ...argv);
    },

    /** The variables that a command run inside the pane would have. */
    inside: (pane) => ({ TMUX: `${socket},${show(pane, "#{pid}")},0`, TMUX_PANE: pane }),

    /** Types the text, and presses Enter once it shows. */
    async enter(pane, text) {
      run("send-keys", "-t", pane, "-l", "--", text);
      await world.waitFor(() => screen(pane).includes(text.slice(-20)), `${text} to be typed`);
      run("send-keys", "-t", pane, "Enter");
    },

    /** Waits until the screen holds the text or matches the pattern. */
    shows: (pane, wanted) =>
      world.waitFor(
        () => (wanted instanceof RegExp ? wanted.test(screen(pane)) : screen(pane).includes(wanted)),
        `pane ${pane} to show ${wanted}`,
      ),
  };
}
