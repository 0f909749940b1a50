export function Commit({ id }: { id: string }) {
  return <code title={id}>{id.slice(0, 7)}</code>;
}
