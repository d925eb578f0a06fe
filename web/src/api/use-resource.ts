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
export function useResource<T>(command: string, params: Params, body?: string): Resource<T> {
  const url = urlOf(command, params);
  const question = url + (body ?? "");
  const [reply, setReply] = useState<{ question: string; data?: T; error?: ApiError }>({ question });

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
      setReply((old) => (old.error && !old.error.retrySeconds && !old.data ? { question } : old));
      try {
        const data = await getJson<T>(url, abort.signal, body);
        if (!abort.signal.aborted) setReply({ question, data });
      } catch (thrown) {
        if (abort.signal.aborted) return;
        const error = asApiError(thrown);
        setReply((old) => ({ question, error, data: old.question === question ? old.data : undefined }));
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
  }, [url, body, question]);

  const outdated = reply.question !== question;
  return { data: reply.data, error: outdated ? undefined : reply.error, outdated };
}
