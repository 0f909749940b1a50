import { Refusal } from "../../base/refusal.ts";

export interface Obstacle {
  code: string;
  message: string;
  hint: string;
}

export function refuseAtFirst([obstacle]: Obstacle[]): void {
  if (obstacle) throw new Refusal(obstacle.code, obstacle.message, { hint: obstacle.hint });
}
