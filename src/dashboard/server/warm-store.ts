import { Store } from "../../store/store.ts";
import type { DeskTree } from "./desk-tree.ts";
export class WarmStore extends Store {
  constructor(tree: DeskTree) {
    super(tree.root);
  }
}
