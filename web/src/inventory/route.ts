// The inventory's state in the URL.
import { type Filters, filterValues } from "../components/filter-bar";
import { choiceParam, hrefWith, listParam, param, type Params } from "../state/url";

export const VIEWS = ["explorer", "topology", "list"] as const;
export type View = (typeof VIEWS)[number];

export const INVENTORY_FILTERS = ["cluster", "gpuModel", "state", "type", "team", "namespace"] as const;

/** Clears what the Explorer or the drawer has selected. `in` is the cluster of the selection. */
export const NO_SELECTION = { in: null, node: null, gpu: null, drawer: null };

function states(): string[] {
  return [...new Set([...listParam("state"), ...listParam("status")])];
}

/** A link that names no view gets the one that best shows what it does name. */
export function currentView(): View {
  const named = choiceParam("view", VIEWS);
  if (named) return named;
  if (param("gpu")) return "explorer";
  if (states().length > 0) return "list";
  return param("node") || param("in") ? "explorer" : "topology";
}

export function currentFilters(): Filters {
  return {
    ...filterValues(INVENTORY_FILTERS),
    state: states(),
    // The Explorer selects a node; the other views narrow to it.
    ...(currentView() !== "explorer" && { node: listParam("node") }),
    search: [param("search").trim()].filter(Boolean),
  };
}

/** Names the view, which a change of `gpu` or `state` would otherwise switch. */
export function inventoryHref(changes: Params): string {
  return hrefWith({ view: currentView(), status: null, state: states(), ...changes });
}

export function explorerHref(selection: Params): string {
  return inventoryHref({ view: "explorer", ...NO_SELECTION, ...selection });
}

// In the Explorer, `gpu` is the tree's selection, which the drawer must leave alone.
const drawerParam = () => (currentView() === "explorer" ? "drawer" : "gpu");

export const drawerGpu = () => param(drawerParam());
export const drawerHref = (id: string | null) => inventoryHref({ [drawerParam()]: id });

/** The query for one GPU. A bare index means something only with its node. */
export function gpuQuery(id: string): Params {
  return /^\d+$/.test(id)
    ? { gpu: id, node: param("node"), cluster: param("in") || listParam("cluster") }
    : { gpu: id };
}
