import * as format from "../i18n/format";

/** A path has no spaces, so it may break after a slash. */
export function Path({ path }: { path: string }) {
  const parts = format.name(path).split(/(?<=\/|\.service\.)/);
  return <>{parts.flatMap((part, i) => [part, <wbr key={i} />])}</>;
}
