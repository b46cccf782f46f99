import { useEffect, useState } from "preact/hooks";

export type Query = Readonly<Record<string, string | undefined>>;

/** Where the page is, as `#/PAGE/ID?QUERY` says. Filters are part of it, so that a view can be shared. */
export interface Place {
  readonly page: string;
  readonly id?: string;
  readonly query: Query;
}

function currentPlace(): Place {
  const [, page, id, query] = /^#\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?/.exec(location.hash) ?? [];
  return { page: page || "approvals", id: id && decoded(id), query: Object.fromEntries(new URLSearchParams(query)) };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** `page/id?query`, as both the API and the pages write it. */
export function pathOf(page: string, id?: string, query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  const search = given.length > 0 ? `?${new URLSearchParams(given)}` : "";
  return `${page}${id === undefined ? "" : `/${encodeURIComponent(id.toWellFormed())}`}${search}`;
}

export const linkTo = (page: string, id?: string, query?: Query): string => `#/${pathOf(page, id, query)}`;

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const follow = (): void => setPlace(currentPlace());
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return place;
}
