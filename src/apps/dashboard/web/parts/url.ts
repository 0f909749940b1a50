import { useLocation } from "preact-iso/router";

const segment = encodeURIComponent;
const segments = (name: string): string => name.split("/").map(segment).join("/");

/** The URL of each kind of record. */
export const linkTo = {
  workflow: (label: string): string => `/workflows/${segments(label)}`,
  task: (project: string, id: string): string => `/tasks/${segment(project)}/${segment(id)}`,
  /** By `<project>/<id>`. */
  taskNamed: (name: string): string => `/tasks/${segments(name)}`,
  /** A job or a whole run. */
  job: (id: string): string => `/jobs/${segment(id)}`,
  seat: (address: string): string => `/seats/${segment(address).replace("%40", "@")}`,
  thread: (id: string): string => `/threads/${segment(id)}`,
  message: (thread: string, id: string): string => `/threads/${segment(thread)}?message=${segment(id)}`,
};

/** The parameters that name a place in a list. */
const POSITIONS = ["page", "start", "message"];

/** One parameter of the URL's query, which is "" when absent. Changing it forgets the place in the list. */
export function useParam(name: string): [string, (value: string) => void] {
  const { query, route } = useLocation();

  function set(value: string): void {
    const url = new URL(location.href);
    for (const position of POSITIONS) url.searchParams.delete(position);
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
    // Back undoes the turn of a page, but not each letter of a search.
    route(url.pathname + url.search, !POSITIONS.includes(name));
  }

  return [query[name] ?? "", set];
}

/** From 1. */
export function usePage(): number {
  const [page] = useParam("page");
  return /^[1-9]\d{0,8}$/.test(page) ? Number(page) : 1;
}
