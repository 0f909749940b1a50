import { delimiter, join } from "node:path";
import { type Ecosystem, isNotFound } from "./ecosystem.ts";

export const ruby: Ecosystem = {
  manifests: ["Gemfile"],

  async commands({ has, text }) {
    if (!has("Gemfile")) return undefined;

    const check: string[] = [];
    if (has(".rspec") || (has("spec") && /rspec/.test(await text("Gemfile"))))
      check.push("bundle exec rspec");
    else if (has("Rakefile") && has("test")) check.push("bundle exec rake test");
    return { setup: has("Gemfile.lock") ? ["bundle install"] : [], check, tools: ["bundle"] };
  },

  async lack(output) {
    if (isNotFound("bundle", output))
      return { cause: "Bundler is not installed.", remedy: "gem install bundler" };
    if (/Your Ruby version is \S+ but/.test(output))
      return { cause: "The project needs another version of Ruby." };
    const missing = /Could not fetch specs from|Could not find .+ in locally installed gems/;
    return missing.test(output) ? { cause: "A gem that the project needs is not installed." } : undefined;
  },

  async caches({ own, downloads }, _projects, env) {
    const variables = {
      GEM_HOME: join(own, "gems"),
      // The empty last entry stands for Ruby's own folders.
      GEM_PATH: [join(own, "gems"), env.GEM_HOME, env.GEM_PATH].filter(Boolean).join(delimiter) + delimiter,
      GEM_SPEC_CACHE: join(downloads, "gem-specs"),
      BUNDLE_USER_CACHE: join(downloads, "bundler"),
      BUNDLE_GLOBAL_GEM_CACHE: "true",
    };
    return [{ env: variables }];
  },
};
