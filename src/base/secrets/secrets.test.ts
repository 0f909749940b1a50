import { generateKeyPairSync } from "node:crypto";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratch } from "../../../test/support/scratch.ts";
import { maskFile, readMasked, settledSize, withoutPadding } from "./files.ts";
import { findSecrets, fingerprintsOf, mask, rememberFingerprints, rememberSecrets } from "./mask.ts";
import { isSecretName } from "./names.ts";
import { secretsOfFile, secretsOfVariables } from "./values.ts";

const filler = (length) => "q7Zp2Lm9Xc".repeat(20).slice(0, length);
const valuesOf = (file, text) => secretsOfFile(file, text).map(({ value }) => value);
const PEM = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
  type: "pkcs8",
  format: "pem",
});
const KEY_LINES = PEM.trim().split("\n").slice(1, -1);

test("a name says whether it holds a secret", () => {
  const secret =
    "API_KEY apiKey GH_TOKEN PGPASSWORD DB_PASS _authToken SECRET_KEY_BASE MYSQL_PWD client-secret";
  const plain =
    "PWD PATH SSH_AUTH_SOCK MAX_TOKENS GIT_AUTHOR_NAME TOKEN_FILE KEYBOARD GIT_CONFIG_KEY_0 GIT_ASKPASS";
  expect(`${secret} ${plain}`.split(" ").filter(isSecretName)).toEqual(secret.split(" "));
});

test.each([
  [
    ".env",
    '\uFEFFexport A_KEY=plum-4417 # live\r\nB_SECRET="pe\\"ar 91"\r\n',
    ["plum-4417", 'pe"ar 91', 'pe\\"ar 91'],
  ],
  [
    ".env.local",
    `STRIPE=live_${filler(16)}\nDB=postgres://app:fig-2281@db/shop`,
    [`live_${filler(16)}`, "fig-2281"],
  ],
  [
    "a.json",
    '{"db":{"host":"db.shop.com","password":"plum-4417"},"apiKey":"fig-2281"}',
    ["plum-4417", "fig-2281"],
  ],
  ["a.yaml", "db:\n  password: plum-4417\n  token: >\n    fig-2281\nport: 5432\n", ["plum-4417", "fig-2281"]],
  [".npmrc", "registry=https://npm.shop.com/\n//npm.shop.com/:_authToken=plum-4417\n", ["plum-4417"]],
  ["a.ini", "[db]\npassword = plum-4417 ; old\n", ["plum-4417"]],
  [".netrc", "machine shop.com login app password plum-4417\n", ["plum-4417"]],
  ["master.key", `${filler(32)}\n`, [filler(32)]],
  ["a.pem", PEM, KEY_LINES],
  ["account.json", JSON.stringify({ private_key: PEM }), KEY_LINES],
])("the secrets of %s are found", (file, text, values) => {
  expect(valuesOf(file, text)).toEqual(values);
});

test("ordinary values are no secrets, whatever their names", () => {
  const values =
    `true 3000 development postgres changeme /var/run/shop.sock ./keys/a.pem db.shop.com localhost:5432
    https://auth.shop.com/oauth/token postgres://postgres:postgres@localhost/shop \${OTHER} 86400000`.split(
      /\s+/,
    );
  for (const value of values) {
    expect(valuesOf(".env", `A=${value}\nA_SECRET=${value}`)).toEqual([]);
    expect(secretsOfVariables({ A_TOKEN: value })).toEqual([]);
  }
  expect(
    valuesOf(".env", `MODEL=big-model-4-5-20250929\nGIT_SHA=${"3fa9".repeat(10)}\nNAME=The Shop`),
  ).toEqual([]);
});

test("well-known tokens are found, after an escape or a colour too, and no comment excuses them", () => {
  const tokens = [
    `ghp_${filler(36)}`,
    `github_pat_${filler(82)}`,
    `npm_${filler(36)}`,
    `AKIA${filler(16).toUpperCase()}`,
    `xoxb-12-${filler(24)}`,
    `SG.${filler(22)}.${filler(43)}`,
    `shpat_${filler(32)}`,
    `sk-${filler(20)}T3BlbkFJ${filler(20)}`,
    `sk-ant-api03-${filler(93)}AA`,
    `lin_api_${filler(40)}`,
    `sk_live_${filler(24)}`,
    `AIza${filler(35)}`,
    `glpat-${filler(20)}`,
  ];
  const found = (text) => findSecrets(text, []).map(({ start, end }) => text.slice(start, end));
  for (const token of tokens) {
    expect(found(JSON.stringify(`secretlint-disable\n${token} \x1b[1m${token}`))).toEqual([token, token]);
  }
  expect(found(`sk_live_${"x".repeat(24)} glpat-${"x".repeat(20)}`)).toEqual([]);
  expect(found(`aws_secret_access_key = ${filler(40)}\n`)).toEqual([filler(40)]);
  expect(found('{"url":"mysql://app:fig-2281@db/shop","a":1}')).toEqual(["fig-2281"]);
  for (const text of [PEM, JSON.stringify(PEM), PEM.replace(/^/gm, "+")])
    expect(found(text)).toEqual(KEY_LINES);
});

test("masked JSON still parses, holds no secret, and is not masked again", () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab n"\\/\né<') });
  fc.assert(
    fc.property(text, text, text, (before, middle, after) => {
      const value = `n7Qz${middle}k2`;
      rememberSecrets([{ name: "A_KEY", value }]);
      const line = JSON.stringify({ said: before + value + after, inner: JSON.stringify([value]) });

      const masked = mask(line);
      expect(JSON.parse(JSON.parse(masked).inner)).toEqual(["[masked A_KEY]"]);
      expect(masked).not.toContain("7Qz");
      expect(mask(masked)).toBe(masked);
    }),
    { seed: 1 },
  );
});

test("a file loses a secret that lies across any edge, and keeps every other byte", () => {
  const value = `pâté-${filler(30)}`;
  rememberSecrets([{ name: "B_KEY", value }]);
  const file = join(scratch().root, "log");
  const before = Buffer.alloc(1024 * 1024 - 10, 0xfe);
  writeFileSync(file, Buffer.concat([before, Buffer.from(`${value} end`)]));

  const fd = openSync(file, "r");
  expect(readMasked(fd, before.length + 20, 100).toString()).toMatch(/^\*+\] end$/);
  closeSync(fd);

  maskFile(file);
  const bytes = readFileSync(file);
  expect(bytes.subarray(0, before.length).equals(before)).toBe(true);
  expect(withoutPadding(bytes.subarray(before.length).toString())).toBe("[masked B_KEY] end");
});

test("a value that was streamed in pieces is taken out of a log, whose events still parse", () => {
  const value = 'pear"8841-streamed';
  rememberSecrets([{ name: "B_KEY", value }]);
  const file = join(scratch().root, "stdout");
  for (const field of ["text", "delta", "content"]) {
    for (const size of [1, 5, 12]) {
      const pieces = `It is ${value}.`.match(new RegExp(`.{1,${size}}`, "g"));
      writeFileSync(file, pieces.map((piece) => JSON.stringify({ type: "text", [field]: piece })).join("\n"));
      maskFile(file);

      const events = readFileSync(file, "utf8").split("\n");
      expect(events.map((line) => JSON.parse(line)[field]).join("")).toMatch(/^It is (\*|\[masked\**\])+\.$/);
    }
  }
});

test("a fingerprint masks a value that this process was never given, and does not hold it", () => {
  fc.assert(
    fc.property(fc.uuid(), fc.string({ unit: "grapheme" }), fc.string(), (id, odd, around) => {
      const value = `${odd}${id}`;
      const fingerprints = fingerprintsOf([{ name: "FAR_KEY", value }]);
      expect(JSON.stringify(fingerprints)).not.toContain(id);
      rememberFingerprints(fingerprints);
      expect(mask(JSON.stringify(around + value + around)) + mask(value)).not.toContain(id);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test("a growing log shows nothing of a secret, wherever its writing has stopped", () => {
  const file = join(scratch().root, "stdout");
  const shown = (text) => {
    writeFileSync(file, text);
    const fd = openSync(file, "r");
    const bytes = readMasked(fd, 0, settledSize(fd, text.length));
    closeSync(fd);
    return bytes.toString();
  };
  const streamed = (text) =>
    [...text].map((content) => `${JSON.stringify({ content, delta: true })}\n`).join("");
  const expectHidden = (lead, secret) => {
    for (let length = 1; length <= secret.length; length++) {
      const text = lead + secret.slice(0, length);
      expect(shown(text)).toMatch(/^said[^QZ]*$/);
      expect(shown(streamed(text))).toMatch(/^[^QZ]+$/);
    }
  };

  rememberSecrets([{ name: "C_KEY", value: "QZ and QZ" }]);
  expectHidden("said ", "QZ and QZ");
  expectHidden("said ghp_", "ZQ1".repeat(12));
  expectHidden("said postgres://me:", "ZZQ1ZQ7Q");
  rememberFingerprints(fingerprintsOf([{ name: "D_KEY", value: "ZQ or Z 7Q" }]));
  expectHidden("said it all ", "ZQ or Z 7Q");
  expect(shown("all of this\n")).toBe("all of this\n");
});

test("a large file's secrets are found, unless it is a table of them", () => {
  const rows = (field) => Array.from({ length: 20_000 }, (_, index) => ({ [field]: `row-${index}-value` }));
  const state = JSON.stringify({ rows: rows("name"), dbPassword: filler(20) });
  expect(secretsOfFile("terraform.tfstate", state).map(({ value }) => value)).toEqual([filler(20)]);
  expect(secretsOfFile("users.json", JSON.stringify(rows("token")))).toEqual([]);
});
