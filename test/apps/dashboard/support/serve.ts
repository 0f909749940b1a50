/** Starts `deskmoot dashboard` in the world, and gives the process with the URL that it printed. */
export async function serve(world, desk, port = 0, flags = []) {
  const env = desk === world.desk ? {} : { ATDD_WORKFLOW_ROOT: desk };
  const server = world.start(["dashboard", "--port", String(port), ...flags], { env });
  await world.waitFor(
    () => server.child.exitCode !== null || /http:\S+\s/.test(server.stdout),
    "the dashboard's URL",
  );

  const [url] = server.stdout.match(/http:\S+/) ?? [];
  if (!url) throw new Error(`The dashboard did not start.\n${(await server.finished).stderr}`);
  return Object.assign(server, { url: new URL(url) });
}
