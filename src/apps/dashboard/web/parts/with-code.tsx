/** Reasons put commands in backticks. They are no Markdown, so nothing else is read into them. */
export function withCode(text: string) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
