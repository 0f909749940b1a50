export const LISTS = ["/", "/galaxy", "/workflows", "/tasks", "/jobs", "/seats", "/threads"];

export const taskPath = ({ project, task }) => `/tasks/${project}/${task}`;

/** Goes there as a link inside the dashboard would, which is much quicker than loading it afresh. */
export async function follow(page, path) {
  await page.evaluate((href) => {
    const link = Object.assign(document.createElement("a"), { href });
    document.querySelector("main").append(link);
    link.click();
    link.remove();
  }, path);
}
