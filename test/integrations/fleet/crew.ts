import { join } from "node:path";
import { dump } from "js-yaml";

/** The project `shop` with a bare remote, as the runner has it. */
export function shopWithRemote(world, files = { "README.md": "A shop.\n" }) {
  const shop = world.repository(files);
  const remote = join(world.root, "shop.git");
  shop.git("clone", "--quiet", "--bare", ".", remote);
  shop.git("remote", "add", "origin", remote);
  return { shop, remote: world.checkout(remote) };
}

/** A machine with a home, a clone and a portfolio of its own. `agents` maps names to shell scripts. */
export function machine(world, name, agents = {}) {
  const home = join(world.root, name);
  const data = join(home, ".local/share");
  const env = {
    HOME: home,
    XDG_DATA_HOME: data,
    XDG_CONFIG_HOME: join(home, ".config"),
    XDG_CACHE_HOME: join(home, ".cache"),
    XDG_STATE_HOME: join(home, ".local/state"),
    MACHINE: name,
  };

  const models = Object.entries(agents).map(([id, script]) => {
    return { id, runtime: "command", executable: "sh", args: ["-c", script] };
  });
  world.write({ [join(home, ".gitconfig")]: "[user]\nname = Test\nemail = test@example.invalid\n" });
  if (models.length > 0) world.write({ [join(data, "deskmoot/desk/models.yaml")]: dump({ models }) });
  world.checkout(home).git("clone", "--quiet", join(world.root, "shop.git"), "shop");

  const clone = world.checkout(join(home, "shop"));
  return {
    name,
    home,
    clone,
    deliveries: join(data, "deskmoot/deliveries"),
    /** Starts a worker, and gives it once it is taking jobs. */
    async work(url, ...flags) {
      const args = ["worker", "--queue", url, "--repo", clone.path, "--by", name, ...flags];
      const worker = world.start(args, { cwd: home, env });
      await world.waitFor(() => worker.stderr.includes("takes jobs") || worker.child.exitCode !== null);
      if (worker.child.exitCode !== null) throw new Error(`${name} did not start: ${worker.stderr}`);
      return worker;
    },
  };
}
