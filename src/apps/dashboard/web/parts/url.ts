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
};

/** One parameter of the URL's query, which is "" when absent. Changing any other goes back to page 1. */
export function useParam(name: string): [string, (value: string) => void] {
  const { query, route } = useLocation();

  function set(value: string): void {
    const url = new URL(location.href);
    url.searchParams.delete("page");
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
    route(url.pathname + url.search, true);
  }

  return [query[name] ?? "", set];
}

/** From 1. */
export function usePage(): number {
  const [page] = useParam("page");
  return /^[1-9]\d{0,8}$/.test(page) ? Number(page) : 1;
}
