import { Store } from "./store";

/** Query parameters. A list repeats its name, and whatever is empty is left out. */
export type Params = Record<string, string | number | boolean | readonly string[] | null | undefined>;

/** The address bar, which holds all the state of a view. */
export const address = new Store(new URL(location.href));
addEventListener("popstate", () => address.set(new URL(location.href)));

export function queryString(params: Params, base = ""): string {
  const query = new URLSearchParams(base);
  for (const [name, value] of Object.entries(params)) {
    query.delete(name);
    for (const each of [value].flat()) {
      if (each || each === 0) query.append(name, String(each));
    }
  }
  // A slash is legal in a query, and a GPU's address reads better with it.
  const text = query.toString().replaceAll("%2F", "/");
  return text && `?${text}`;
}

export function param(name: string): string {
  return address.get().searchParams.get(name) ?? "";
}

/** For values that may have commas in them. */
export function repeatedParam(name: string): string[] {
  return address.get().searchParams.getAll(name).filter(Boolean);
}

export function listParam(name: string): string[] {
  const values = repeatedParam(name);
  return [...new Set(values.flatMap((value) => value.split(",")).filter(Boolean))];
}

export function choiceParam<T extends string>(name: string, choices: readonly T[]): T | undefined {
  return choices.find((choice) => choice === param(name));
}

/** The last part of the path. What comes before it is a proxy's prefix. */
export function pageName(): string {
  return address.get().pathname.split("/").at(-1) ?? "";
}

/** The present view, with some parameters changed. */
export function hrefWith(changes: Params): string {
  return `./${pageName()}${queryString(changes, address.get().search)}`;
}

/** A page with only these parameters, in the same language. */
export function hrefTo(page: string, params: Params = {}): string {
  return `./${page}${queryString({ ...params, lang: param("lang") })}`;
}

/** `replace` is for the small steps of typing or arrowing, which Back should not retrace. */
export function navigate(href: string, mode: "push" | "replace" = "push"): void {
  const url = new URL(href, location.href);
  if (url.href === location.href) return;
  if (url.pathname !== location.pathname) scrollTo(0, 0);
  history[mode === "push" ? "pushState" : "replaceState"](null, "", url);
  address.set(url);
}

export function setParams(changes: Params): void {
  navigate(hrefWith(changes));
}
