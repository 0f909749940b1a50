import { expect, test } from "vitest";
import { writeWithTool } from "./write.ts";

test.skipIf(process.platform !== "linux")(
  "a tool that meets a full disk fails as our own write does",
  async () => {
    await expect(
      writeWithTool("/dev/full", ["cp", import.meta.filename, "/dev/full"], {}),
    ).rejects.toMatchObject({
      code: "disk-full",
    });
  },
);
