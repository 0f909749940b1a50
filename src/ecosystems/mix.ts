import { join } from "node:path";
import { downloadedTools, type Ecosystem } from "./ecosystem.ts";

export const mix: Ecosystem = {
  manifests: ["mix.exs"],

  async commands({ has }) {
    if (!has("mix.exs")) return undefined;
    return { setup: has("mix.lock") ? ["mix deps.get"] : [], check: ["mix test"], tools: ["mix"] };
  },

  async caches(folders, _projects, env) {
    const { home, downloads } = folders;
    const settings = env.MIX_XDG
      ? join(env.XDG_CONFIG_HOME || join(home, ".config"), "hex")
      : join(home, ".hex");
    return [
      downloadedTools(folders, {
        variable: "HEX_HOME",
        users: env.HEX_HOME || settings,
        entries: ["hex.config"],
      }),
      { env: { REBAR_CACHE_DIR: join(downloads, "rebar") } },
    ];
  },
};
