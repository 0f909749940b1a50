import { expect, test } from "vitest";
import { remedyFor } from "./probe.ts";

const APPARMOR = { "kernel.apparmor_restrict_unprivileged_userns": "1" };

test.each([
  ["missing", { release: 'ID=linuxmint\nID_LIKE="ubuntu debian"' }, /apt-get install bubblewrap$/],
  ["missing", { release: 'VERSION_ID="9"\nID="rocky"\nID_LIKE="rhel centos fedora"' }, /dnf install/],
  ["missing", { release: 'ID="opensuse-leap"\nID_LIKE="suse opensuse"' }, /zypper/],
  ["missing", { release: "ID=ubuntu", settings: APPARMOR }, /apt-get.*apparmor_parser/s],
  ["fails", { settings: APPARMOR }, /^AppArmor.*userns,/s],
  ["fails", { settings: APPARMOR, isContainer: true }, /seccomp=unconfined.*On its host/s],
  ["fails", { settings: { "user.max_user_namespaces": "0" } }, /user.max_user_namespaces=15000/],
  ["fails", { platform: "darwin" }, /^Sandboxes do not nest/],
])("the remedy for a sandbox that is %s on %j", (kind, { settings = {}, ...system }, remedy) => {
  const plain = { platform: "linux", release: "", isContainer: false, sysctl: (name) => settings[name] };
  expect(remedyFor({ kind, program: "bwrap", said: "" }, { ...plain, ...system })).toMatch(remedy);
});
