export { list } from "./job/list.ts";
export { log } from "./job/log.ts";
export { show } from "./job/show.ts";
export { timeline } from "./job/timeline.ts";
