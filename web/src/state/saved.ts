import { Store } from "./store";

/** A store that outlives the page. Where the browser forbids storage, it lasts until the next load. */
export function savedStore(name: string, area: "localStorage" | "sessionStorage" = "localStorage") {
  const key = `gpuplan.${name}`;
  const attempt = <T>(act: (storage: Storage) => T) => {
    try {
      return act(window[area]);
    } catch {
      return null;
    }
  };
  const store = new Store(attempt((storage) => storage.getItem(key)) ?? "");
  store.subscribe(() => attempt((storage) => storage.setItem(key, store.get())));
  return store;
}
