/**
 * Run by the user's own Python, and given the folder that holds `plan.json`. It makes `venv`, which reaches the user's
 * packages through links in `borrowed`. They lie outside the venv, where pip refuses to uninstall anything.
 * It runs outside the sandbox, so it follows and runs nothing that a job may have left in the venv.
 */
export const MAKE_VENV = String.raw`
import sys

# The project's own modules must not take the place of the standard ones.
sys.path = [path for path in sys.path if path]

import functools, glob, json, os, re, shlex, shutil, site, sysconfig, tempfile, venv
from importlib import metadata
from os.path import basename, dirname, exists, isdir, islink, join, realpath
from urllib.parse import unquote, urlparse

home = sys.argv[1]
with open(join(home, "plan.json"), encoding="utf-8") as file:
    plan = json.load(file)
worktree, project = plan["worktree"], plan["project"]
private, borrowed = join(home, "venv"), join(home, "borrowed")
python = join(private, "bin", "python")
is_venv = sys.prefix != sys.base_prefix

known = site.getsitepackages() + [site.getusersitepackages()]
sites = [path for path in dict.fromkeys(sys.path) if path in known and isdir(path)]
installation = [realpath(path) for path in [sys.prefix, sys.base_prefix] + sites]


def within(folder, path):
    return (path + "/").startswith(folder + "/")


def read(path, size=1 << 20):
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read(size)
    except OSError:
        return ""


def discard(path):
    if isdir(path) and not islink(path):
        # Moved first, since a job may have made parts of it read-only.
        old = tempfile.mkdtemp(dir=home)
        os.chmod(path, 0o700)
        os.rename(path, join(old, "old"))
        shutil.rmtree(old, ignore_errors=True)
    elif os.path.lexists(path):
        os.unlink(path)


def write(path, text, mode=0o644):
    os.makedirs(dirname(path), exist_ok=True)
    discard(path)
    with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(text)
    os.chmod(path, mode)


def moved(path):
    """The worktree's counterpart of a path in any checkout of the repository, or None."""
    real = realpath(path)
    for root in plan["checkouts"]:
        if within(root, real):
            # The user's environment may itself lie in the checkout.
            if any(within(root, folder) and folder != root and within(folder, real) for folder in installation):
                return None
            return worktree + real[len(root):]
    return None


def repointed(path):
    """The text of a path file, import hook or script with its paths moved, or None if it has none to move."""
    def line_of(line):
        if path.endswith((".pth", ".egg-link")) and line.strip() and not re.match(r"#|import\s", line):
            target = os.path.normpath(join(dirname(path), line.strip()))
            return moved(target) or (line if within(dirname(path), target) else target)
        return re.sub(r"""(['"])(/[^'"\0]+)\1""", lambda m: repr(moved(m[2])) if moved(m[2]) else m[0], line)

    lines = read(path).splitlines()
    changed = [line_of(line) for line in lines]
    return "\n".join(changed) + "\n" if changed != lines else None


def mirror(source, target, hidden):
    os.makedirs(target, exist_ok=True)
    parents = {join(source, path[len(source) + 1:].split("/")[0]) for path in hidden if within(source, path)}
    for name in os.listdir(source):
        path = join(source, name)
        if path in hidden or name == "__pycache__":
            continue
        if path in parents and isdir(path) and not islink(path):
            mirror(path, join(target, name), hidden)
            if not os.listdir(join(target, name)):
                os.rmdir(join(target, name))
        else:
            bring(path, join(target, name))


def bring(path, target):
    text = repointed(path) if path.endswith((".pth", ".py", ".egg-link")) and not islink(path) else None
    if text:
        write(target, text)
    elif not os.path.lexists(target):
        os.makedirs(dirname(target), exist_ok=True)
        os.symlink(islink(path) and moved(path) or path, target)


def import_root(folder):
    return join(folder, "src") if isdir(join(folder, "src")) and not exists(join(folder, "src", "__init__.py")) else folder


def canonical(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def source_of(info):
    """The folder of the worktree that an installed distribution was built from, or None."""
    url = json.loads(read(join(info, "direct_url.json")) or "{}")
    folder = "dir_info" in url and moved(unquote(urlparse(url["url"]).path))
    if folder:
        return join(folder, url.get("subdirectory", "")).rstrip("/")
    name = canonical(basename(info).split("-")[0])
    modules = read(join(info, "top_level.txt")).split()
    is_ours = name == plan.get("name") or (modules and own_packages.issuperset(modules))
    return project if is_ours else None


# The checkout's count too, or an installed copy would stand in for a package that the commit deletes.
own_packages = {
    basename(dirname(path))
    for folder in (project, plan["usersProject"])
    for path in glob.glob(join(glob.escape(import_root(folder)), "*", "__init__.py"))
} - {"test", "tests", "docs", "examples", "scripts"}

def site_of_venv():
    """None unless it and the folder of programs are reached through no link."""
    found = glob.glob(join(glob.escape(private), "lib", "*", "site-packages"))[:1]
    is_plain = lambda path: isdir(path) and realpath(path) == realpath(home) + path[len(home):]
    return found[0] if found and is_plain(found[0]) and is_plain(dirname(python)) else None


discard(borrowed)
if realpath(python) != realpath(sys.executable) or not site_of_venv():
    discard(private)
    venv.EnvBuilder(symlinks=True).create(private)

dropped = set(plan["dropped"])
for distribution in metadata.distributions() if dropped else []:
    if canonical(distribution.metadata["Name"] or "") in dropped | {plan.get("name")}:
        continue
    needs = [each for each in distribution.requires or [] if "extra" not in each.partition(";")[2]]
    dropped -= {canonical(re.match(r"[\w.-]*", each)[0]) for each in needs}


def name_of(info):
    return canonical(re.sub(r"\.\w+-info$", "", basename(info)).split("-")[0])


def files_of(info):
    """A system's package may list only its top modules."""
    packages, distribution = dirname(info), metadata.Distribution.at(info)
    tops = read(join(info, "top_level.txt")).split()
    files = distribution.files if exists(join(info, "RECORD")) else [top + end for top in tops for end in ("", ".py")]
    return [os.path.normpath(join(packages, file)) for file in files or []]


def modules_of(info):
    paths = [os.path.relpath(file, dirname(info)) for file in files_of(info) if file.endswith((".py", ".so"))]
    return {re.sub(r"(/__init__)?\.[^/]*$", "", path).replace("/", ".") for path in paths}


OFFERS = [
    ("fixture", r"@[\w.]*fixture[\s\S]*?\bdef (\w+)"),
    ("fixture", r"^(\w+) = [\w.]*fixture\("),
    ("fixture", r"""fixture\([^)]*name=["'](\w+)"""),
    ("mark", r"""["']markers["'],\s*f?["'](\w+)"""),
    ("option", r"""addoption\(\s*["'](-[\w-]+)"""),
    ("option", r"""addoption\(\s*["']-[\w-]+["'],\s*["'](-[\w-]+)"""),
    ("setting", r"""addini\(\s*(?:name=)?["'](\w+)"""),
    ("setting", r"""^(\w+) = ["'](\w+)["'](?=[\s\S]*addini\(\s*\1\b)"""),
]


@functools.lru_cache(maxsize=None)
def offered_by(info):
    """Read from the source, since none of it may run here."""
    sources = [text for text in (read(file) for file in files_of(info) if file.endswith(".py")) if "pytest" in text]
    found = {kind + ":" + m[m.lastindex] for text in sources for kind, form in OFFERS for m in re.finditer(form, text, re.M)}
    return found | {"table:" + name_of(info).replace("-", "_")}


def plugins_offers(infos):
    """What each plugin adds to pytest's own fixtures, marks, options and settings."""
    plugins = [info for info in infos if "[pytest11]" in read(join(info, "entry_points.txt"))]
    built_in = {each for info in infos if plugins and name_of(info) == "pytest" for each in offered_by(info)}
    return {info: offered_by(info) - built_in for info in plugins}


def with_parents(modules):
    return {module.rsplit(".", cut)[0] for module in modules for cut in range(module.count(".") + 1)}


def from_conda(names):
    """The distributions that Conda's packages of these names bring, which may be named otherwise."""
    records = [json.loads(read(path, -1) or "{}") for path in glob.glob(join(glob.escape(sys.base_prefix), "conda-meta", "*.json"))]
    records = {canonical(record.get("name", "")): record for record in records}
    found, names = [], list(names)
    while names:
        record = records.pop(names.pop(), {})
        names += [canonical(each.split()[0]) for each in record.get("depends", [])]
        found += [name_of(part) for file in record.get("files", []) for part in file.split("/") if part.endswith("-info")]
    return found


def undeclared(added, earlier, asked=()):
    """The user's packages that the change is the first to use, and that a fresh clone would not get."""
    tops = {name.split(".")[0] for folder in sites for name in os.listdir(folder)}
    added, earlier = ({name for name in with_parents(names) if name.split(".")[0] in tops} for names in (added, earlier))
    infos = [info for folder in reversed(sites) for info in glob.glob(join(glob.escape(folder), "*.*-info"))]
    offers = plugins_offers(infos) if asked or added - earlier else {}
    added |= set(asked) & set().union(*offers.values())
    earlier |= set(plan["imports"]["asked"]["earlier"])
    if not added - earlier:
        return set()

    installed = {name_of(info): info for info in infos if not source_of(info)}
    modules = {name: modules_of(info) | offers.get(info, set()) for name, info in installed.items()}
    in_use = [name for name in installed if modules[name] & earlier and name != "pytest"]
    stated = plan["declared"] + plan["listed"]
    # Such a project has its packages from the environment alone.
    if in_use and not (stated or plan.get("name") or plan["isPackage"]):
        return set()

    wanted, reached = stated + in_use + ["pytest", "pip"] + from_conda(map(canonical, stated)), set()
    while wanted:
        name, extras = re.match(r"([\w.-]*)\s*(?:\[(.*?)\])?", wanted.pop()).groups("")
        for extra in {""} | {canonical(each.strip()) for each in extras.split(",")}:
            if canonical(name) in installed and (canonical(name), extra) not in reached:
                reached.add((canonical(name), extra))
                for each in metadata.Distribution.at(installed[canonical(name)]).requires or []:
                    marker = re.search(r"""extra\s*==\s*["'](.*?)["']""", each)
                    wanted += [each] if canonical(marker[1] if marker else "") == extra else []
    return {name for name in installed if modules[name] & added and (name, "") not in reached}


imports, named = plan["imports"], plan["imports"]["named"]
dropped |= undeclared(imports["added"], imports["earlier"])
dropped |= undeclared(named["added"], imports["earlier"] + named["earlier"], imports["asked"]["added"])

own, folders = [], []
for number, packages in enumerate(sites):
    hidden = set()
    for info in glob.glob(join(glob.escape(packages), "*.*-info")):
        source = source_of(info)
        if not source and name_of(info) not in dropped:
            continue
        files = [os.path.normpath(join(packages, file)) for file in metadata.Distribution.at(info).files or []]
        hidden.update(files, [info], [] if source else files_of(info))
        if not source:
            continue

        # Stands for the project until it is installed from the worktree.
        folder = join(borrowed, "own-%d" % len(own))
        pointers = [path for path in files if dirname(path) == packages and re.search(r"\.pth$|^_.*\.py$", basename(path))]
        for path in [info] + [path for path in pointers if repointed(path) or path.endswith(".pth")]:
            bring(path, join(folder, basename(path)))
        if not any(repointed(path) and "/build/__editable__" not in read(path) for path in pointers):
            write(join(folder, "source.pth"), import_root(source) + "\n")
        scripts = [basename(path) for path in files if basename(dirname(path)) == "bin" and not within(packages, path)]
        own.append({"source": source, "folder": folder, "scripts": scripts})

    copies = [join(packages, name) for name in own_packages if isdir(join(packages, name)) and name not in plan["declared"]]
    hidden.update(copies)
    folders.append(join(borrowed, "site-%d" % number))
    mirror(packages, folders[-1], hidden)
    if copies and not own:
        write(join(folders[-1], "source.pth"), import_root(project) + "\n")

paths = [each["folder"] for each in own] + folders
lines = [line for path in paths for line in (path, "import site; site.addsitedir(%s)" % ascii(path))]
if not any(isdir(join(folder, "pip")) for folder in sites):
    bundles = [join(sysconfig.get_path("stdlib"), "ensurepip", "_bundled"), sysconfig.get_config_var("WHEEL_PKG_DIR")]
    lines += [wheel for folder in bundles if folder for wheel in glob.glob(join(folder, "pip-*.whl"))][:1]
own_site = site_of_venv()
write(join(own_site, "zz-deskmoot.pth"), "\n".join(lines) + "\n")
write(join(own_site, "deskmoot_install.py"), read(join(home, "install.py")))

LAUNCHER = "#!/bin/sh\n# Borrowed by Deskmoot.\n"


def launcher(name, *command):
    path = join(private, "bin", name)
    if not os.path.lexists(path):
        write(path, LAUNCHER + "exec %s \"$@\"\n" % " ".join(map(shlex.quote, command)), 0o755)


for path in glob.glob(join(glob.escape(private), "bin", "*")):
    if not islink(path) and read(path, len(LAUNCHER)) == LAUNCHER:
        os.unlink(path)
for name in ("pip", "pip3", "pip%d.%d" % sys.version_info[:2]):
    launcher(name, python, "-m", "pip")

programs = dirname(sys.executable)
others = [] if is_venv else [join(site.getuserbase(), "bin"), sysconfig.get_path("scripts")]
script_folders = [folder for folder in dict.fromkeys(others + [programs]) if isdir(folder)]
for folder in script_folders:
    for name in os.listdir(folder):
        path = join(folder, name)
        if not os.path.isfile(path) or not os.access(path, os.X_OK):
            continue
        # Installers write the second form where the interpreter's path is long or has a space.
        shebang = re.match(r"""#!(?:/bin/sh\n'''exec' ["']?)?(/[^\n]*)/(python|pypy)[\d.]*\b""", read(path, 1024))
        target = islink(path) and moved(path) or path
        if shebang and realpath(shebang[1]) == realpath(programs):
            text = target == path and repointed(path)
            if text:
                target = join(borrowed, "scripts", name)
                write(target, text)
            launcher(name, python, target)
        elif is_venv:
            launcher(name, target)

mapped = any(worktree in read(path) for folder in folders for path in glob.glob(join(glob.escape(folder), "*")) if not islink(path))
reads = [sys.prefix, sys.base_prefix, dirname(realpath(sys.executable))] + sites + script_folders
print(json.dumps({"own": own, "mapped": mapped, "sites": sites, "reads": reads}))
`;

/** The setup of a project that has no manager. With all that is declared at hand, it needs no package index. */
export const INSTALL = String.raw`
import json, os, re, shutil, subprocess, sys
from importlib.util import find_spec
from os.path import dirname, exists, join, realpath

home = dirname(dirname(realpath(join(sys.prefix, "bin"))))
with open(join(home, "plan.json"), encoding="utf-8") as file:
    plan = json.load(file)
with open(join(home, "made.json"), encoding="utf-8") as file:
    made = json.load(file)


def pip(arguments, **env):
    print("pip install", *arguments, flush=True)
    command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"] + arguments
    ended = subprocess.run(command, env={**env, **os.environ}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    sys.stdout.buffer.write(ended.stdout)
    return ended.returncode, ended.stdout.decode(errors="replace")


def wanted(requirements):
    def is_there(name):
        spec = name.isidentifier() and find_spec(name)
        return spec and spec.origin and spec.origin.startswith(home)

    files = [word for path in plan["requirementFiles"] for word in ("-r", path)]
    return files + [each for each in requirements if not is_there(each)]


project = plan["project"]
is_mapped = made["mapped"] or any(each["source"] == project for each in made["own"])
sources = [each["source"] for each in made["own"]]
if plan["isPackage"] and not (is_mapped and plan["hasUsersManifests"]):
    sources.append(project)
sources = [path for path in dict.fromkeys(sources) if exists(join(path, "pyproject.toml")) or exists(join(path, "setup.py"))]

if sources:
    extras = "[%s]" % ",".join(plan["extras"]) if plan["extras"] else ""
    editable = [word for path in sources for word in ("-e", path + (extras if path == project else ""))]
    declared = plan["groups"] + ([] if project in sources else plan["requirements"])
    status, output = pip(editable + wanted(declared), PIP_RETRIES="2")
    if status == 0:
        for each in made["own"]:
            shutil.rmtree(each["folder"], ignore_errors=True)
            for path in [join(sys.prefix, "bin", name) for name in each["scripts"]]:
                with open(path, "a+", errors="replace") as script:
                    script.seek(0)
                    if "# Borrowed by Deskmoot." in script.read(64):
                        script.truncate(0)
                        script.write("#!/bin/sh\necho \"$0: not found\" >&2\nexit 127\n")
        sys.exit(0)

    # Offline there is no build backend. The user's install, moved to the worktree, was made from the same manifests.
    lacks_backend = re.search(r"install(ing)? build dependencies did not run|when installing build dependencies", output)
    if not (lacks_backend and is_mapped and plan["hasUsersManifests"]):
        sys.exit(status)
    print("Going on with your own install of the project, pointed at this worktree.", flush=True)

arguments = wanted(plan["groups"] + plan["requirements"])
sys.exit(pip(arguments)[0] if arguments else 0)
`;
