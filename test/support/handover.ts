/** A handover's template, with words in each of its blanks. */
export function filledIn(template) {
  return template.replace(/<[^>]+>/g, "known");
}
