import { createRequire } from "node:module";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";
import { urlPasswords } from "./values.ts";

/** Where a secret stands in a text, and what it is. It never holds the value. */
export interface SecretMatch {
  /** `API_KEY in .env`, `API_KEY`, or `GitHub token`. */
  label: string;
  start: number;
  end: number;
}

type Preset = typeof import("@secretlint/secretlint-rule-preset-recommend");
type Rule = Preset["rules"][number];

interface Report {
  message: { id: string; values?: Record<string, string> };
  range: [number, number];
}

/**
 * The secretlint rules in use, each with a sign that every match of it has. Most text has none, and loads
 * nothing. Left out are those for key files, and the one by which a comment turns the others off.
 */
const SHAPES: Record<string, { label: string; sign: RegExp }> = {
  aws: { label: "AWS key", sign: /A[3A-Z]{3}[A-Z0-9]{16}|(?:ACCESS|[aA]ccess)_?(?:KEY|[kK]ey)/ },
  npm: { label: "npm token", sign: /npm_\w{36}/ },
  basicauth: { label: "password", sign: /:\/\/[^\s/@]{1,513}@/ },
  "database-connection-string": { label: "password", sign: /:\/\/[^\s/@]{1,513}@/ },
  slack: { label: "Slack token", sign: /xox[a-z]-|xapp-|hooks\.slack/ },
  sendgrid: { label: "SendGrid key", sign: /SG\.\w/ },
  shopify: { label: "Shopify token", sign: /shp[a-z]{2}_/ },
  github: { label: "GitHub token", sign: /gh[pousr]_|github_pat_/ },
  openai: { label: "OpenAI key", sign: /T3BlbkFJ/ },
  anthropic: { label: "Anthropic key", sign: /sk-ant-/ },
  linear: { label: "Linear key", sign: /lin_api_/ },
  "1password": { label: "1Password token", sign: /ops_ey/ },
};

/** Our version of secretlint has no rule for these. One letter that is repeated throughout is a placeholder. */
const FURTHER_SHAPES = [
  { label: "Stripe key", pattern: /\b[rs]k_live_(?!(\w)\1{15})[A-Za-z0-9]{24,}/g },
  { label: "Google key", pattern: /\bAIza(?!\w{0,3}(\w)\1{15})[\w-]{35}(?![\w-])/g },
  { label: "GitLab token", pattern: /\bglpat-(?!(\w)\1{15})[\w-]{20,}(?:\.\w{2}\.\w{9})?/g },
];

const SIGNS = new Set(Object.values(SHAPES).map(({ sign }) => sign.source));
const ANY_SIGN = new RegExp([...SIGNS, "k_live_", "AIza", "glpat-"].join("|"));

/** An escaped line end or a colour code ends in a letter, which would hide the start of a token. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code begins with one
const ESCAPES = /\\{1,4}(?:[nrt]|(?="))|(?:\x1b|\\{1,4}u001b)\[[\d;]{0,20}m/g;

/** Well-known kinds of token, whoever they belong to. */
export function findShapes(text: string): SecretMatch[] {
  const [hasSign, hasKey] = [ANY_SIGN.test(text), text.includes("PRIVATE KEY")];
  if (!hasSign && !hasKey) return [];

  const content = text.replace(ESCAPES, (found) => (found.endsWith("\\") ? '"' : " ").repeat(found.length));
  const tokens = hasSign ? [...findTokens(content), ...findFurtherTokens(content)] : [];
  return [...(hasKey ? findKeyLines(content) : []), ...tokens];
}

const KEY_BODY =
  /PRIVATE KEY(?: BLOCK)?-----((?:[\s"'][\s"',+-]{0,80}[A-Za-z0-9/][A-Za-z0-9+/=]{30,})+(?:[\s"'][\s"',+-]{0,80}[A-Za-z0-9/][\w+/=]*(?=[\s"',+-]{1,80}END ))?)/dg;

/** Secretlint knows only a whole key. One in a diff or a growing log is not, and must keep its lines. */
function findKeyLines(content: string): SecretMatch[] {
  return [...content.matchAll(KEY_BODY)].flatMap(({ indices, 1: body = "" }) =>
    [...body.matchAll(/[A-Za-z0-9/][A-Za-z0-9+/=]*/g)].map(({ index, 0: line }) => {
      const start = (indices?.[1]?.[0] ?? 0) + index;
      return { label: "private key", start, end: start + line.length };
    }),
  );
}

function findTokens(content: string): SecretMatch[] {
  return preset().rules.flatMap((rule) => {
    const shape = SHAPES[rule.meta.id.replace("@secretlint/secretlint-rule-", "")];
    if (!shape?.sign.test(content)) return [];

    return reportsOf(rule, content)
      .flatMap((report) => spansOf(report, content, shape.label))
      .map(([start, end]) => ({ label: shape.label, start, end }));
  });
}

function findFurtherTokens(content: string): SecretMatch[] {
  return FURTHER_SHAPES.flatMap(({ label, pattern }) =>
    [...content.matchAll(pattern)].map(({ index, 0: token }) => ({
      label,
      start: index,
      end: index + token.length,
    })),
  );
}

function preset(): Preset {
  // The bundler follows a plain `require`, which does not exist when the source runs as it is.
  return typeof require === "function"
    ? require("@secretlint/secretlint-rule-preset-recommend")
    : createRequire(import.meta.url)("@secretlint/secretlint-rule-preset-recommend");
}

/** Secretlint's own runner is asynchronous, and a record is written under a lock that cannot wait. */
function reportsOf(rule: Rule, content: string): Report[] {
  const reports: Report[] = [];
  const context = {
    createTranslator: () => (id: string, values?: Record<string, string>) => ({ id, values }),
    report: (report: Report) => reports.push(report),
  };
  const source = { content, filePath: "text" } as SecretLintSourceCode;
  rule.create(context as unknown as SecretLintRuleContext, { enableIDScanRule: true }).file?.(source);
  return reports;
}

function spansOf({ message, range }: Report, content: string, label: string): [number, number][] {
  const [start, end] = range;
  if (message.id === "AWSAccountID") return [];
  if (label === "password") {
    return urlPasswords(content.slice(start, end)).map(([from, to]) => [start + from, start + to]);
  }

  // This rule's range begins at the key's name.
  const key = message.id === "AWSSecretAccessKey" ? message.values?.KEY : undefined;
  if (key === undefined) return [range];
  const at = content.indexOf(key, start);
  return [[at, at + key.length]];
}
