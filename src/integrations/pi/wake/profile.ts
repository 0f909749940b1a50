import { Refusal } from "../../../base/refusal.ts";
import { PORTFOLIO_FILE, type Portfolio, piModelIn } from "../../../desk/portfolio.ts";
import { modelName, type PiModel } from "../entries.ts";
import { wakeRefused, type Verdict } from "./outcome.ts";

/** A portfolio entry and the `provider/model` that it runs. */
export interface Swap {
  candidate: string;
  model: string;
}

export interface ModelProfile {
  name: string;
  /** By the `provider/model` that a seat runs now. */
  swaps: Map<string, Swap>;
}

/** Reading the portfolio has already made sure that each target names one exact Pi model. */
export function profileNamed(portfolio: Portfolio | undefined, name: string): ModelProfile {
  const profiles = new Map(Object.entries(portfolio?.model_migrations ?? {}));
  const mapping = profiles.get(name);
  if (!mapping) {
    const known = [...profiles.keys()].join(", ");
    throw new Refusal("no-such-profile", `${PORTFOLIO_FILE} has no model profile ${name}.`, {
      hint: known ? `It has: ${known}.` : "Declare one there, under model_migrations.",
    });
  }

  const swaps = new Map<string, Swap>();
  for (const [source, candidate] of Object.entries(mapping)) {
    const { provider, model } = piModelIn(portfolio?.models.find(({ id }) => id === candidate)?.args);
    swaps.set(source, { candidate, model: `${provider}/${model}` });
  }
  return { name, swaps };
}

/** No swap without a profile, or for a seat that is already where the profile leads. */
export function planSwap(
  profile: ModelProfile | undefined,
  running: PiModel | undefined,
): { swap?: Swap } | Verdict {
  if (!profile) return {};
  if (!running) return wakeRefused("Its transcript does not say which model it runs.");

  const source = modelName(running);
  const swap = profile.swaps.get(source);
  if (swap && swap.model !== source) return { swap };
  if ([...profile.swaps.values()].some(({ model }) => model === source)) return {};
  return wakeRefused(`The profile ${profile.name} does not map ${source}.`);
}
