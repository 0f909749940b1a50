import { isSecretName } from "../../base/secrets/names.ts";

// Each takes the text of a tool's settings, and gives it back without its logins.

const URL_PASSWORD = /(:\/\/)[^\s/:@]*:[^\s/]+@/g;

export function withoutUrlPasswords(text: string): string {
  return text.replace(URL_PASSWORD, "$1");
}

export function withoutLines(pattern: RegExp): (text: string) => string {
  return (text) => withoutUrlPasswords(text.replace(pattern, ""));
}

export function withoutGitLogins(text: string): string {
  const withoutKeys = withoutLines(/^[ \t]*(extraheader|\w*token|password|smtppass)[ \t]*=.*$/gim);
  // A token may stand in a URL as the user's name.
  return withoutKeys(text).replace(/(https?:\/\/)[^\s/@"]{20,}@/g, "$1");
}

/** What a release is signed with, which no download needs. */
const SIGNING = /gpg|pgp|signing|passphrase|keystore/i;
const MAVEN_ELEMENT = /<proxies>[\s\S]*?<\/proxies>|<([\w.-]+)>(?:[^<]|<!\[CDATA\[[\s\S]*?\]\]>)*<\/\1\s*>/g;
const PROPERTY = /^([ \t]*([\w.-]+)[ \t]*[=: ])(?:\\\r?\n|.)*/gm;

/** Every job keeps its proxy's login. */
function isWithheld(name: string, keepsDownloads: boolean): boolean {
  return isSecretName(name) && !/proxy/i.test(name) && (!keepsDownloads || SIGNING.test(name));
}

/** For Maven's settings.xml. Some registries take their token in an HTTP header. */
export function withoutMavenLogins(text: string, keepsDownloads: boolean): string {
  const emptied = text.replace(MAVEN_ELEMENT, (element, name: string | undefined) =>
    name && isWithheld(name, keepsDownloads) ? `<${name}></${name}>` : element,
  );
  if (keepsDownloads) return emptied;
  return withoutUrlPasswords(emptied).replace(/<httpHeaders>[\s\S]*?<\/httpHeaders>/g, "");
}

/** For gradle.properties. The names stay, since a build fails on a property that is missing. */
export function withoutGradleLogins(text: string, keepsDownloads: boolean): string {
  const emptied = text.replace(PROPERTY, (line, start: string, name: string) =>
    isWithheld(name, keepsDownloads) ? start : line,
  );
  return keepsDownloads ? emptied : withoutUrlPasswords(emptied);
}
