// The page's state in the URL: a scenario, the actions taken in it, and the charted workload.
import { filterValues } from "../components/filter-bar";
import { flagParam } from "../components/flag-checkbox";
import { hrefWith, navigate, param, type Params, repeatedParam, setParams } from "../state/url";
import type { TriedAction } from "./types";

export const FORECAST_FILTERS = ["cluster", "gpuModel"] as const;
const SUPPLIED_FIGURES = ["utilization", "vramUsed", "qps", "qpsPerGpu"] as const;
const DEFAULT_PERCENT = "30";

/** The number in `growth=30%`. The server judges whether it is one. */
export const growthPercent = () => param("growth").replace(/%$/, "").trim() || DEFAULT_PERCENT;

export const forecastFilters = () => filterValues([...FORECAST_FILTERS, ...SUPPLIED_FIGURES, "without"]);

export function forecastParams(): Params {
  return {
    ...forecastFilters(),
    ...(param("horizon") ? { horizon: param("horizon") } : { growth: `${growthPercent()}%` }),
    method: param("method"),
    temporary: flagParam("temporary"),
    window: param("window"),
    take: repeatedParam("take"),
    historyOf: param("historyOf") || "first",
  };
}

/** An action's id means something else in another scenario, so the choice of actions is dropped. */
export const scenarioHref = (changes: Params) => hrefWith({ ...changes, take: null });

/** The linear method has no horizon and no loss, so whichever was chosen earlier gives way. */
export function changeScenario(changes: Params): void {
  const leavesLinear = param("method") === "linear" && (changes.horizon || changes.without);
  navigate(
    scenarioHref({
      ...(leavesLinear && { method: null }),
      ...(changes.method === "linear" && { horizon: null, without: null, historyOf: null }),
      ...changes,
    }),
  );
}

/** From the URL and not from the answer, so that a switch moves at once. */
export function switchedOn(actions: TriedAction[]): TriedAction[] {
  const ids = repeatedParam("take");
  return actions.filter((action) => (ids.length > 0 ? ids.includes(action.id) : action.recommended));
}

export function take(actions: TriedAction[], isOn: (action: TriedAction) => boolean): void {
  const isDefault = actions.every((action) => isOn(action) === action.recommended);
  const ids = actions.filter(isOn).map(({ id }) => id);
  setParams({ take: isDefault ? null : ids.length > 0 ? ids : "none" });
}
