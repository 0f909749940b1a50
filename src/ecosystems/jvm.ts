import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import {
  type CacheFolders,
  type CacheLinks,
  type CachePlan,
  type Ecosystem,
  isNotFound,
  type Prebuild,
  type ProjectCommands,
  type ProjectFiles,
  systemInstall,
} from "./ecosystem.ts";

const GRADLE_SETTINGS = ["settings.gradle", "settings.gradle.kts"];
const GRADLE_BUILDS = ["build.gradle", "build.gradle.kts"];
const GROUP = /<groupId>\s*([\w-]+(?:\.[\w-]+)*)\s*</;
const MOST_MODULES = 2000;

const NO_JDK =
  /JAVA_HOME (is not set|is set to an invalid|environment variable is not defined correctly)|No compiler is provided in this environment|Unable to locate a Java Runtime/;
const OLD_JDK =
  /(?:release version|invalid (?:target|source) release:|matching.{0,40}languageVersion=) ?(\d+)/;
const NO_DOWNLOAD =
  /Could not transfer artifact|Could not find artifact \S+ in |Cannot access \S+ \S+ in offline mode|> Could not (GET|HEAD) '|No cached version of|^(wget|curl): Failed to fetch|^\s+at org\.(gradle|apache\.maven)\.wrapper\.\w*Download/m;

/** Maven and Gradle. A project that has both is tested by one. */
export const jvm: Ecosystem = {
  manifests: ["pom.xml", ...GRADLE_SETTINGS, ...GRADLE_BUILDS],

  async commands(project) {
    // A daemon would outlive the tree, and the build cache repeats the results of earlier tests.
    if (usesGradle(project)) return testWith(project, "gradle", "test --no-daemon --no-build-cache");
    return project.has("pom.xml") ? testWith(project, "mvn", "-B test") : undefined;
  },

  async memberChecks(workspace, path) {
    const isMember = usesGradle(workspace)
      ? workspace.has(...GRADLE_SETTINGS) &&
        workspace.has(...GRADLE_BUILDS.map((name) => `${path}/${name}`)) &&
        !workspace.has(...GRADLE_SETTINGS.map((name) => `${path}/${name}`))
      : (await mavenModules(workspace)).has(path);
    return isMember ? [] : undefined;
  },

  async lack(output, _project, env) {
    const install = (brew: string, apt = brew, dnf = brew) =>
      systemInstall({ brew, "apt-get": apt, dnf }, env);

    if (isNotFound("mvn", output)) return { cause: "Maven is not installed.", remedy: install("maven") };
    if (isNotFound("gradle", output)) return { cause: "Gradle is not installed.", remedy: install("gradle") };
    if (NO_JDK.test(output) || isNotFound("java", output)) {
      const jdk = install("--cask temurin", "default-jdk", "java-devel");
      return { cause: "No JDK was found.", remedy: jdk && `unset JAVA_HOME; ${jdk}` };
    }

    const release = OLD_JDK.exec(output)?.[1];
    if (release) {
      const remedy = install(
        `--cask temurin@${release}`,
        `openjdk-${release}-jdk`,
        `java-${release}-openjdk-devel`,
      );
      return { cause: `The project needs JDK ${release}.`, remedy };
    }
    return NO_DOWNLOAD.test(output) ? { cause: "The build could not download what it needs." } : undefined;
  },

  prebuild: mavenPrebuild,

  async caches(folders, projects, env) {
    return [await mavenCaches(folders, projects, env), gradleCaches(folders, env)];
  },
};

/** Of two builds, the one with a wrapper is in use. Otherwise it is Maven's. */
function usesGradle({ has }: ProjectFiles): boolean {
  if (has("pom.xml")) return has("gradlew") && !has("mvnw");
  return has("gradlew", ...GRADLE_SETTINGS, ...GRADLE_BUILDS);
}

function testWith({ has, isExecutable }: ProjectFiles, tool: string, args: string): ProjectCommands {
  const wrapper = `${tool}w`;
  // One that was committed on Windows is not executable.
  const program = has(wrapper) ? `${isExecutable(wrapper) ? "" : "sh "}./${wrapper}` : tool;
  return { setup: [], check: [`${program} ${args}`], tools: [program] };
}

async function mavenModules({ text }: ProjectFiles): Promise<Set<string>> {
  const modules = new Set(["."]);
  for (const folder of modules) {
    const pom = (await text(posix.join(folder, "pom.xml"))).replace(/<!--[\s\S]*?(-->|$)/g, "");
    for (const [, name = ""] of pom.matchAll(/<module>([^<]+)<\/module>/g)) {
      // A link to its own folder would make the list endless.
      if (modules.size < MOST_MODULES)
        modules.add(posix.join(folder, name.trim()).replace(/\/(pom\.xml)?$/, ""));
    }
  }
  return modules;
}

const MAVEN_INPUT = /(^|\/)(pom\.xml|mvnw|\.mvn\/.+\.(xml|config|properties))$/;
/** What a repository may answer differently the next time. */
const CHANGING = /SNAPSHOT|maven-metadata/;

/** A file in a local repository, other than the notes that Maven writes to. */
function isDownload(path: string): boolean {
  const [name = "", version = "", artifact] = path.split("/").reverse();
  const isArtifact = name.startsWith(`${artifact}-${version.replace(/SNAPSHOT$/, "")}`);
  return (isArtifact || name.startsWith("maven-metadata")) && !/\.(lastUpdated|part|lock|tmp)$/.test(name);
}

/** Maven downloads as it tests, and has no lockfile by which to verify what a test leaves. So the poms alone are tested. */
async function mavenPrebuild(
  check: string,
  repository: () => Promise<ProjectFiles>,
  project: ProjectFiles,
): Promise<Prebuild | undefined> {
  const call = /(^|&& )((?:cd [\w./-]+ && )?)(?:sh )?(mvn|\.\/mvnw)((?: [\w=,.:/-]+)*)/.exec(check);
  if (!call && !(project.has("pom.xml") && /\b(mvnw?|make|just)\b|\.sh\b/.test(check))) return undefined;
  const [, , enter = "", program = project.has("mvnw") ? "./mvnw" : "mvn", args = ""] = call ?? [];
  // No goal of the check's is run here, since one such as `deploy` would publish the stubs.
  const profiles = args.match(/ -P ?[\w,.-]+/g) ?? [];

  const { paths, text } = await repository();
  const named = paths.filter((path) => MAVEN_INPUT.test(path));
  const modules = named.filter((path) => posix.basename(path) === "pom.xml").map(posix.dirname);
  // Only once there is a test does Maven download the compiler and the test runner.
  const stub = (folder: string): string => posix.join(folder, "src/test/java/StubTest.java");
  return {
    inputs: Object.fromEntries(await Promise.all(named.map(async (path) => [path, await text(path)]))),
    variables: /^(MAVEN_|MVNW_|JAVA_)/,
    days: 7,
    stubs: async () => Object.fromEntries(modules.map((folder) => [stub(folder), "class StubTest {}\n"])),
    command: `${enter}${program === "mvn" ? program : `sh ${program}`} -B --fail-never${profiles.join("")} test`,
    outputs: [],
    seeded: [],
  };
}

async function mavenCaches(
  { installs, downloads, prebuilt, home }: CacheFolders,
  projects: ProjectFiles[],
  env: NodeJS.ProcessEnv,
): Promise<CachePlan> {
  const users = env.MAVEN_USER_HOME || join(home, ".m2");
  const builds = projects.filter(({ has }) => has("pom.xml"));
  // Maven 3.9 and later also look in the tail, and never write there.
  const options = [
    `-Dmaven.repo.local=${join(downloads, "maven/repository")}`,
    `-Dmaven.repo.local.tail=${join(users, "repository")}`,
  ];
  // The launcher splits MAVEN_OPTS at spaces, and .mavenrc may replace it. The other variable makes Java print a line.
  const isUnfit = builds.length > 0 && existsSync(join(home, ".mavenrc"));
  const [variable, words] =
    isUnfit || options.some((option) => /\s/.test(option))
      ? ["JAVA_TOOL_OPTIONS", options.map((option) => `"${option}"`)]
      : ["MAVEN_OPTS", options];

  const artifacts = (await Promise.all(builds.map(mavenArtifacts))).flat();
  const to = join(downloads, "maven");
  const linksFrom = (cache: string, only: (path: string) => boolean): CacheLinks[] => [
    { from: join(cache, "maven"), to, entries: ["wrapper/dists/*/*"] },
    { from: join(cache, "maven/repository"), to: join(to, "repository"), entries: ["**"], only },
  ];
  const seeds = [
    ...(prebuilt ? linksFrom(prebuilt, (path) => isDownload(path) && !CHANGING.test(path)) : []),
    ...(downloads === installs ? [] : linksFrom(installs, isDownload)),
  ];
  return {
    env: {
      MAVEN_USER_HOME: to,
      [variable]: [env[variable] ?? "", ...words].join(" ").trim(),
    },
    links: [{ from: users, to, entries: ["wrapper/dists/*/*"] }, ...seeds],
    // What `mvn install` leaves of one commit must not stand in for a module of another.
    unshared: artifacts.map((path) => `maven/repository/${path}`),
  };
}

/** The folders that the project's own modules have in a Maven repository. */
async function mavenArtifacts(project: ProjectFiles): Promise<string[]> {
  const folders = [...(await mavenModules(project))];
  const poms = await Promise.all(folders.map((folder) => project.text(posix.join(folder, "pom.xml"))));

  return poms.flatMap((text) => {
    const pom = text
      .replace(/<!--[\s\S]*?(-->|$)/g, "")
      .replace(/<(dependencies|build|profiles|reporting|distributionManagement)>[\s\S]*?(<\/\1>|$)/g, "");
    const own = pom.replace(/<parent>[\s\S]*?(<\/parent>|$)/, "");
    const group = (GROUP.exec(own) ?? GROUP.exec(pom))?.[1];
    const artifact = /<artifactId>\s*(\w[\w.-]*)\s*</.exec(own)?.[1];
    return group && artifact ? [`${group.replaceAll(".", "/")}/${artifact}`] : [];
  });
}

function gradleCaches({ installs, downloads, home }: CacheFolders, env: NodeJS.ProcessEnv): CachePlan {
  const users = env.GRADLE_USER_HOME || join(home, ".gradle");
  const to = join(downloads, "gradle");
  const homes = downloads === installs ? [users] : [join(installs, "gradle"), users];
  const readOnly = [env.GRADLE_RO_DEP_CACHE, ...homes.map((each) => join(each, "caches"))].find(
    (folder) => folder && existsSync(join(folder, "modules-2")),
  );
  const settings = ["gradle.properties", "init.gradle", "init.gradle.kts", "init.d"];
  // The wrapper locks a file beside each version that it has unpacked.
  const tools = {
    to,
    entries: ["jdks/*", "wrapper/dists/*/*/*"],
    only: (path: string) => !/\.(lck|lock|part)$/.test(path),
  };
  return {
    env: {
      GRADLE_USER_HOME: to,
      // The build cache repeats the results of earlier tests.
      GRADLE_OPTS: `${env.GRADLE_OPTS ?? ""} -Dorg.gradle.caching=false`.trim(),
      ...(readOnly && { GRADLE_RO_DEP_CACHE: readOnly }),
    },
    links: [{ from: users, to, entries: settings }, ...homes.map((from) => ({ from, ...tools }))],
  };
}
