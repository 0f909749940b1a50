export { log } from "./job/log.ts";
export { timeline } from "./job/timeline.ts";
