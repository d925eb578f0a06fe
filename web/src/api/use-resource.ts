import { useLayoutEffect, useState } from "preact/hooks";
import type { Params } from "../state/url";
import { type ApiError, asApiError, getJson, urlOf } from "./client";
import { reloads } from "./meta";

export interface Resource<T> {
  data?: T;
  /** Beside `data`, it means that a reload failed. */
  error?: ApiError;
  /** `data` answers the previous question. It stays until the new answer comes, so nothing flickers. */
  outdated: boolean;
}

/** Fetches a command's result, and again whenever the server has newer data. */
export function useResource<T>(command: string, params: Params): Resource<T> {
  const url = urlOf(command, params);
  const [reply, setReply] = useState<{ url: string; data?: T; error?: ApiError }>({ url });

  useLayoutEffect(() => {
    const abort = new AbortController();
    let retry: number | undefined;
    let inFlight = false;
    let wantedAgain = false;

    // A reload waits for the request in flight: cancelling would starve a query slower than the refreshes.
    async function load() {
      wantedAgain = inFlight;
      if (inFlight) return;
      inFlight = true;
      clearTimeout(retry);
      setReply((old) => (old.error && !old.error.retrySeconds && !old.data ? { url } : old));
      try {
        const data = await getJson<T>(url, abort.signal);
        if (!abort.signal.aborted) setReply({ url, data });
      } catch (thrown) {
        if (abort.signal.aborted) return;
        const error = asApiError(thrown);
        setReply((old) => ({ url, error, data: old.url === url ? old.data : undefined }));
        if (error.retrySeconds) retry = setTimeout(load, error.retrySeconds * 1000);
      }
      inFlight = false;
      if (wantedAgain && !abort.signal.aborted) void load();
    }

    void load();
    const unsubscribe = reloads.subscribe(load);
    return () => {
      abort.abort();
      clearTimeout(retry);
      unsubscribe();
    };
  }, [url]);

  const outdated = reply.url !== url;
  return { data: reply.data, error: outdated ? undefined : reply.error, outdated };
}
