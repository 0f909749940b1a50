/** How large a stress test is. The usual size meets every kind of event; `DESKMOOT_TEST_FULL=1` meets more of each. */
export function size({ usual, full }) {
  return process.env.DESKMOOT_TEST_FULL === "1" ? full : usual;
}
