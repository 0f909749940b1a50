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
