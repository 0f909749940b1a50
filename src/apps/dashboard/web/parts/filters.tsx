import { Search } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useParam } from "./url.ts";

/** The bar for a page's filters. Each keeps its value in the URL, where `useParam` reads it. */
export function Filters({ children }: { children: ComponentChildren }) {
  return <search class="filters">{children}</search>;
}

export function SearchBox({ label, name = "q" }: { label: string; name?: string }) {
  const [value, set] = useParam(name);

  return (
    <div class="search">
      <Search size={14} />
      <input
        type="search"
        aria-label={label}
        aria-keyshortcuts="/"
        placeholder={label}
        maxLength={200}
        value={value}
        onInput={(event) => set(event.currentTarget.value)}
      />
      <kbd>/</kbd>
    </div>
  );
}

interface SelectProps {
  name: string;
  label: string;
  /** What choosing none is called, such as "All states". */
  all: string;
  options: readonly (string | { value: string; label: string })[];
}

export function SelectFilter({ name, label, all, options }: SelectProps) {
  const [value, set] = useParam(name);
  const choices = options.map((each) => (typeof each === "string" ? { value: each, label: each } : each));
  // A URL may name what is no longer there, and the filter still applies.
  if (value && !choices.some((choice) => choice.value === value)) choices.push({ value, label: value });

  return (
    <select
      class="select"
      aria-label={label}
      value={value}
      onChange={(event) => set(event.currentTarget.value)}
    >
      <option value="">{all}</option>
      {choices.map((choice) => (
        <option key={choice.value} value={choice.value}>
          {choice.label}
        </option>
      ))}
    </select>
  );
}
