/**
 * Run by Node.js outside the sandbox, with these arguments: the user's login file, the folder of a job's copy, and
 * `once` or `watch`. Both files map a provider to its login. Of all that a job writes, only new tokens for an OAuth
 * login that the user has go back. What others write goes to the job, so that it does not renew with a spent token.
 *
 * `given` holds the user's file as the job last got it. It is written last, so a step that is cut short is repeated.
 */
export const LOGIN_KEEPER = String.raw`
const fs = require("node:fs");
const [users, folder, how] = process.argv.slice(1);
const copy = folder + "/copy";
const given = folder + "/given";

// Pi's own lock, and the age at which Pi breaks it.
const LOCK = users + ".lock";
const STALE_MS = 30000;
const LARGEST_BYTES = 1 << 20;
// As in RFC 6750. Copilot's is not, and names the server to talk to. The refresh token gets the user another.
const BEARER_TOKEN = /^[\w.~+/-]+=*$/;

const read = (file) => (fs.statSync(file).size > LARGEST_BYTES ? "" : fs.readFileSync(file, "utf8"));
const loginsIn = (text) => Object(JSON.parse(text.trim()));

// In place, since a rename would undo the mounts of jobs. One padded write leaves no moment with half a file.
function overwrite(file, text) {
  const fd = fs.openSync(file, "r+");
  const bytes = Buffer.from(text);
  const padding = Math.max(Math.min(fs.fstatSync(fd).size, LARGEST_BYTES) - bytes.length, 0);
  fs.writeSync(fd, Buffer.concat([bytes, Buffer.alloc(padding, " ")]));
  fs.ftruncateSync(fd, bytes.length);
  fs.fsyncSync(fd);
  fs.closeSync(fd);
}

function renewed(login, before, jobs) {
  const isAsGiven = login?.refresh === before?.refresh && login?.access === before?.access;
  if (login?.type !== "oauth" || !isAsGiven || typeof jobs?.refresh !== "string") return login;

  const { refresh, access, expires, dpopNonce } = jobs;
  const isPlain = typeof access === "string" && BEARER_TOKEN.test(access) && Number.isFinite(expires);
  return { ...login, refresh, ...(isPlain && { access, expires }), ...(typeof dpopNonce === "string" && { dpopNonce }) };
}

function exchange() {
  const [usersText, givenText, jobsText] = [users, given, copy].map(read);
  let before, jobs;
  try {
    [before, jobs] = [givenText, jobsText].map(loginsIn);
  } catch (error) {
    // A job that lives may be in the middle of a write.
    if (how === "watch") throw error;
    return;
  }

  const logins = loginsIn(usersText);
  const merged = Object.fromEntries(
    Object.entries(logins).map(([provider, login]) => [provider, renewed(login, before[provider], jobs[provider])]),
  );
  const text = JSON.stringify(merged) === JSON.stringify(logins) ? usersText : JSON.stringify(merged, null, 2);
  if (text !== usersText) overwrite(users, text);
  if (usersText !== givenText) {
    if (read(copy) !== jobsText) throw new Error("The job wrote meanwhile.");
    overwrite(copy, text);
  }
  if (text !== givenText) overwrite(given, text);
}

let settled;
function tryExchange() {
  try {
    const state = JSON.stringify([users, copy].map(read));
    if (state === settled) return true;

    if (Math.abs(Date.now() - fs.statSync(LOCK, { throwIfNoEntry: false })?.mtimeMs) > STALE_MS) fs.rmdirSync(LOCK);
    fs.mkdirSync(LOCK);
    try {
      exchange();
    } finally {
      fs.rmdirSync(LOCK);
    }
    settled = state;
    return true;
  } catch {
    return false;
  }
}

function finish(tries = 10) {
  if (tryExchange()) process.exit(0);
  if (tries === 0) process.exit(1);
  setTimeout(finish, 50, tries - 1);
}

if (how === "once") finish();
else {
  process.on("SIGTERM", () => finish());
  setInterval(tryExchange, 100);
}
`;
