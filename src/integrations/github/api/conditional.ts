import QuickLRU from "quick-lru";

interface Kept {
  etag: string;
  headers: Headers;
  body: string;
}

const MOST_KEPT = 2000;

/** Repeats a GET with its last ETag and answers a 304 from memory, page by page. */
export function conditionally(send: typeof fetch): typeof fetch {
  const answers = new QuickLRU<string, Kept>({ maxSize: MOST_KEPT });

  function keep(url: string, answer: Kept): Response {
    answers.set(url, answer);

    const response = new Response(answer.body, { headers: answer.headers });
    return Object.defineProperty(response, "url", { value: url });
  }

  return async (input, init) => {
    if (init?.method !== "GET") return send(input, init);

    const url = String(input);
    const headers = new Headers(init.headers);
    const known = answers.get(url);
    if (known && !mayHaveGrown(url, known)) headers.set("if-none-match", known.etag);

    const response = await send(url, { ...init, headers });
    if (known && response.status === 304) return keep(url, known);

    const etag = response.headers.get("etag");
    if (response.status !== 200 || !etag) return response;
    return keep(url, { etag, headers: response.headers, body: await response.text() });
  };
}

/** A full last page keeps its ETag when a new page starts after it, and a 304 need not say so. */
function mayHaveGrown(url: string, { headers, body }: Kept): boolean {
  const size = Number(new URL(url).searchParams.get("per_page"));
  if (!size || !body.startsWith("[") || headers.get("link")?.includes('rel="next"')) return false;
  return JSON.parse(body).length >= size;
}
