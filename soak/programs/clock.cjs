// Preloaded into every Deskmoot process. It shifts the wall clock by what a file says at that moment.
const { readFileSync } = require("node:fs");

const realNow = Date.now;
const now = () => realNow() + Number(readFileSync(process.env.SOAK_CLOCK, "utf8"));

globalThis.Date = new Proxy(Date, {
  construct: (Real, args, target) => Reflect.construct(Real, args.length > 0 ? args : [now()], target),
  get: (Real, name) => (name === "now" ? now : Real[name]),
});
