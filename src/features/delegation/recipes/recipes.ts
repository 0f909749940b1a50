import type { RecipeDefinition } from "../../../desk/templates/recipes.ts";
import { RECIPE_DEFINITIONS } from "../../../desk/templates/recipes.ts";
import type { Recipe } from "../recipe.ts";
import { panel } from "./panel.ts";
import { verified } from "./verified.ts";

export const RECIPES: Record<string, Recipe> = Object.fromEntries(
  RECIPE_DEFINITIONS.map((definition) => [definition.name, enforcing(definition)]),
);

function enforcing({ pattern, work }: RecipeDefinition): Recipe {
  switch (pattern.kind) {
    case "panel":
      return panel(pattern.lenses);
    case "verified":
      return verified(work);
  }
}
