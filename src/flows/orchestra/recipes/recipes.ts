import type { Recipe } from "../recipe.ts";
import { reviewPanel } from "./review-panel.ts";
import { decomposeAndVerify, verifier } from "./verified.ts";

export const RECIPES: Record<string, Recipe> = Object.fromEntries(
  [reviewPanel, decomposeAndVerify, verifier].map((recipe) => [recipe.name, recipe]),
);
