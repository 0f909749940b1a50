import fc from "fast-check";
import { expect, test } from "vitest";
import { placeOf, tokenVariables } from "../../../src/integrations/github/api/locate.ts";

const place = (url, settings = {}, env = {}) => placeOf("origin", url, settings, env);

test("every spelling of a remote on github.com names the same repository", () => {
  const name = fc.stringMatching(/^[a-zA-Z0-9][\w-]{0,8}(\.js)?$/);
  const start = fc.constantFrom(
    "https://github.com/",
    "https://user:secret@GitHub.com/",
    "git@github.com:",
    "ssh://git@ssh.github.com:443/",
  );
  const property = fc.property(start, name, name, fc.constantFrom("", ".git", "/", ".git/"), (...parts) => {
    const [prefix, owner, repo, suffix] = parts;
    const api = "https://api.github.com";
    expect(place(`${prefix}${owner}/${repo}${suffix}`)).toEqual({ api, host: "github.com", owner, repo });
  });
  fc.assert(property, { seed: 6 });
});

test("another host counts as a GitHub only when the user says so", () => {
  const url = "git@git.example.invalid:acme/shop.git";
  expect(() => place(url)).toThrow("not known to be a GitHub");
  expect(place(url, {}, { GH_HOST: "git.example.invalid" }).api).toBe("https://git.example.invalid/api/v3");

  const server = place(url, { api_url: "https://git.example.invalid/api/v3" });
  expect(tokenVariables(server, {})).not.toContain("GH_TOKEN");
  expect(tokenVariables(server, { GH_HOST: "git.example.invalid" })).toContain("GH_TOKEN");
  expect(tokenVariables(place(url, { api_url: "https://api.github.com" }), {})).toEqual([
    "GH_TOKEN",
    "GITHUB_TOKEN",
  ]);
});

test("unusable settings are refused by name", () => {
  expect(() => place(undefined)).toThrow("origin does not exist");
  expect(() => place("/srv/shop.git")).toThrow("names no repository");
  expect(() => place("/srv/shop.git", { repository: "acme/.." })).toThrow("not owner/repo");
  expect(() => place(undefined, { repository: "a/b", api_url: "http://example.invalid" })).toThrow("https");
});
