import {
  Armchair,
  Bell,
  ChartColumn,
  ListChecks,
  type LucideIcon,
  MessagesSquare,
  Orbit,
  Play,
  Server,
  SquareTerminal,
  Workflow,
} from "lucide-preact";
import type { ComponentType } from "preact";
import { exec } from "preact-iso/router";

export interface NavigationItem {
  href: string;
  label: string;
  Icon: LucideIcon;
  /** Typed after `g`. */
  key: string;
}

export const PLACES: NavigationItem[] = [
  { href: "/", label: "Attention", Icon: Bell, key: "a" },
  { href: "/start", label: "Start", Icon: Play, key: "n" },
  { href: "/galaxy", label: "Galaxy", Icon: Orbit, key: "g" },
  { href: "/workflows", label: "Workflows", Icon: Workflow, key: "w" },
  { href: "/tasks", label: "Tasks", Icon: ListChecks, key: "t" },
  { href: "/jobs", label: "Jobs", Icon: SquareTerminal, key: "j" },
  { href: "/seats", label: "Seats", Icon: Armchair, key: "s" },
  { href: "/threads", label: "Threads", Icon: MessagesSquare, key: "m" },
  { href: "/figures", label: "Figures", Icon: ChartColumn, key: "c" },
  { href: "/fleet", label: "Fleet", Icon: Server, key: "f" },
];

// biome-ignore lint/suspicious/noExplicitAny: each page takes the parameters of its own pattern
export type PageComponent = ComponentType<any>;

export interface Match {
  load(): Promise<{ default: PageComponent }>;
  params: Record<string, string>;
}

/** A page gets its pattern's parameters, decoded, as props. */
const ROUTES: Record<string, Match["load"]> = {
  "/": () => import("./pages/attention.tsx"),
  "/start": () => import("./pages/start.tsx"),
  "/galaxy": () => import("./pages/galaxy.tsx"),
  "/workflows": () => import("./pages/workflows.tsx"),
  "/workflows/:label+": () => import("./pages/workflow.tsx"),
  "/tasks": () => import("./pages/tasks.tsx"),
  "/tasks/:project/:id": () => import("./pages/task.tsx"),
  "/jobs": () => import("./pages/jobs.tsx"),
  "/jobs/:id": () => import("./pages/job.tsx"),
  "/seats": () => import("./pages/seats.tsx"),
  "/seats/:address+": () => import("./pages/seat.tsx"),
  "/threads": () => import("./pages/threads.tsx"),
  "/threads/:id": () => import("./pages/thread.tsx"),
  "/figures": () => import("./pages/figures.tsx"),
  "/fleet": () => import("./pages/fleet.tsx"),
};

export function matchRoute(path: string): Match | undefined {
  try {
    for (const [pattern, load] of Object.entries(ROUTES)) {
      const params = exec(path, pattern)?.params;
      if (params) return { load, params };
    }
  } catch (error) {
    // A stray % names no page.
    if (!(error instanceof URIError)) throw error;
  }
  return undefined;
}
