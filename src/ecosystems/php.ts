import { join } from "node:path";
import { type Ecosystem, isNotFound, systemInstall } from "./ecosystem.ts";
import { scriptsOf } from "./package-scripts.ts";

export const php: Ecosystem = {
  manifests: ["composer.json"],

  async commands({ has, text }) {
    if (!has("composer.json")) return undefined;

    const phpunit = has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml") ? ["vendor/bin/phpunit"] : [];
    return {
      setup: has("composer.lock") ? ["composer install --no-interaction"] : [],
      check: scriptsOf(await text("composer.json")).has("test") ? ["composer test"] : phpunit,
      tools: ["composer", ...phpunit],
    };
  },

  async lack(output, _project, env) {
    if (isNotFound("composer", output)) {
      const remedy = systemInstall({ brew: "composer", "apt-get": "composer", dnf: "composer" }, env);
      return { cause: "Composer is not installed.", remedy };
    }
    const platform = /your php version \S+ does not satisfy|it is missing from your system/;
    return platform.test(output)
      ? { cause: "The project needs another PHP, or an extension of it." }
      : undefined;
  },

  caches: async ({ downloads }) => [{ env: { COMPOSER_CACHE_DIR: join(downloads, "composer") } }],
};
