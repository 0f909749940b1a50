export { decomposeAndVerify } from "./decompose-and-verify.ts";
export { reviewPanel } from "./review-panel.ts";
export { verifier } from "./verifier.ts";
