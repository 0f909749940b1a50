import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { bundle, bundleLibrary, PROJECT_ROOT } from "./bundle.mjs";

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice)/i;

/** The licence of every package that one of the bundled `inputs` belongs to. */
function licenceNotices(inputs) {
  const folders = inputs.flatMap((input) => PACKAGE_FOLDER.exec(input) ?? []);
  const notices = [...new Set(folders)].map((folder) => noticeOf(resolve(PROJECT_ROOT, folder)));
  const parts = ["Deskmoot's build includes the packages below.", ...new Set(notices.sort())];
  return `${parts.join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => NOTICE_FILE.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);

  return [`${name} ${version} (${license ?? "see below"})`, ...texts].join("\n\n");
}

const folder = join(PROJECT_ROOT, "dist");

rmSync(folder, { recursive: true, force: true });
try {
  const built = [await bundle(folder), await bundleLibrary(folder)];
  const inputs = built.flatMap((part) => part.inputs);
  writeFileSync(join(folder, "THIRD-PARTY-NOTICES.txt"), licenceNotices(inputs));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
