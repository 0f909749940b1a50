import { PageHeader } from "../parts/page-header.tsx";

export default function Attention() {
  return <PageHeader title="Attention" />;
}
