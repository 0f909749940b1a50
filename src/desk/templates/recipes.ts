import type { RecipeDefinition } from "../recipes/definition.ts";
import * as table from "../recipes/table.ts";

export const RECIPE_DEFINITIONS: RecipeDefinition[] = Object.values(table);

export function findRecipe(name: string | undefined): RecipeDefinition | undefined {
  return RECIPE_DEFINITIONS.find((recipe) => recipe.name === name);
}
