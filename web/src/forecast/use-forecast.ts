import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ApiError } from "../api/client";
import { type Resource, useResource } from "../api/use-resource";
import { hrefWith, navigate, param, type Params } from "../state/url";
import type { Forecast } from "./types";

const IDS = ["take", "historyOf"] as const;
type IdParam = (typeof IDS)[number];

/** The server starts a complaint about a parameter with its name. */
function refusedParam(error?: ApiError): IdParam | undefined {
  const [, name] = (error?.status === 400 && /^\W*(\w+)/.exec(error.message)) || [];
  return IDS.find((each) => each === name && param(each));
}

/**
 * An id can go stale in a link, or when the fleet is read again. It is then taken out of the URL, and
 * `dropped` names its parameter until the reader moves on.
 */
export function useForecast(params: Params): { resource: Resource<Forecast>; dropped: IdParam[] } {
  const resource = useResource<Forecast>("forecast", params);
  const refused = refusedParam(resource.error);
  const [recovery, setRecovery] = useState<{ href: string; dropped: IdParam[] }>();

  useLayoutEffect(() => {
    if (!refused) return;
    const [before, href] = [hrefWith({}), hrefWith({ [refused]: null })];
    setRecovery((old) => ({ href, dropped: [...(old?.href === before ? old.dropped : []), refused] }));
    navigate(href, "replace");
  }, [refused]);

  // The last answer stays through the second try, and the focus with it.
  const shown = useRef<Forecast>();
  if (resource.data || (resource.error && !refused)) shown.current = resource.data;
  return {
    resource: refused ? { data: shown.current, outdated: true } : { ...resource, data: shown.current },
    dropped: recovery?.href === hrefWith({}) ? recovery.dropped : [],
  };
}
