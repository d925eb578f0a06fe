import { Store } from "../state/store";
import { type ApiError, asApiError, getJson, tokenNeeded, urlOf } from "./client";

export interface Meta {
  version: string;
  generation: number | string;
  at: string | null;
  ageSeconds: number | null;
  refreshSeconds: number | null;
  stale: boolean;
  staleReasons: string[];
  sampleData: boolean;
  namespaces: string[] | null;
  choices: { clusters: string[]; models: string[]; namespaces: string[]; teams: string[] };
}

const POLL_MS = 10_000;
const TIMEOUT_MS = 30_000;

/** The last good reply, when it came, and why the latest poll failed, if it did. */
export const server = new Store<{ meta?: Meta; receivedAt: number; error?: ApiError }>({ receivedAt: 0 });

/** Rises whenever everything on the page should be fetched again. */
export const reloads = new Store(0);
const reloadAll = () => reloads.set(reloads.get() + 1);

let nextPoll: number | undefined;
let polls = 0;

export async function pollMeta(): Promise<void> {
  clearTimeout(nextPoll);
  const poll = ++polls;
  let delay = POLL_MS;
  try {
    const meta = await getJson<Meta>(urlOf("meta"), AbortSignal.timeout(TIMEOUT_MS));
    if (poll !== polls) return;
    const before = server.get();
    server.set({ meta, receivedAt: Date.now() });
    if (before.error || (before.meta && before.meta.generation !== meta.generation)) reloadAll();
  } catch (thrown) {
    if (poll !== polls) return;
    const error = asApiError(thrown);
    server.set({ ...server.get(), error });
    delay = error.retrySeconds * 1000 || POLL_MS;
  }
  nextPoll = setTimeout(pollIfWatched, delay);
}

function pollIfWatched(): void {
  if (!document.hidden && !tokenNeeded.get()) void pollMeta();
}

export function watchMeta(): void {
  void pollMeta();
  document.addEventListener("visibilitychange", pollIfWatched);
  addEventListener("online", pollIfWatched);
}

export function refresh(): void {
  reloadAll();
  void pollMeta();
}
