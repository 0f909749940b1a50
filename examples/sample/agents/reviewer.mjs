// A script that stands in for a reviewing agent. It tries the one case that the sample's tests miss.
import { pathToFileURL } from "node:url";

const { retry } = await import(pathToFileURL("src/retry.js"));

const reportsFailure = await retry(() => Promise.reject(new Error("declined")), 2).then(
  () => false,
  () => true,
);

const approval = { decision: "approved", summary: "Every attempt is made, and the last error is thrown." };
const objection = {
  decision: "changes_requested",
  summary: "When every attempt fails, retry() hides the error.",
  findings: [{ title: "The last error is swallowed", severity: "high", file: "src/retry.js", line: 6 }],
};
console.log(JSON.stringify(reportsFailure ? approval : objection));
