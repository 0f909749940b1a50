import { useEffect, useMemo, useState } from "preact/hooks";
import { loadScript } from "../request.ts";

let render: ((text: string) => string) | undefined;

/** What a person or an agent wrote. It shows as plain text until the parser has loaded. */
export function Markdown({ text }: { text: string }) {
  const [isLoaded, setLoaded] = useState(render !== undefined);

  useEffect(() => {
    loadScript(() => import("./markdown-html.ts")).then(
      ({ markdownHtml }) => {
        render = markdownHtml;
        setLoaded(true);
      },
      // With the server away, the plain text stays.
      () => setLoaded(false),
    );
  }, []);

  const html = useMemo(() => (isLoaded ? render?.(text) : undefined), [text, isLoaded]);
  if (html === undefined)
    return (
      <div key="source" class="markdown markdown-source">
        {text}
      </div>
    );
  return <div key="html" class="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}
