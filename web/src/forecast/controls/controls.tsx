import "./controls.css";

import { FilterBar } from "../../components/filter-bar";
import { FlagCheckbox } from "../../components/flag-checkbox";
import { Segmented } from "../../components/segmented";
import { windowText } from "../../components/window-picker";
import { t } from "../../i18n";
import { choiceParam, param } from "../../state/url";
import { changeScenario, forecastFilters, scenarioHref } from "../route";
import { labelled } from "../words";
import { GrowthSlider } from "./growth-slider";
import { LossPicker } from "./loss-picker";

const HORIZONS = ["24h", "7d"];
const METHODS = ["auto", "workload", "linear"] as const;

export function Controls() {
  const horizon = param("horizon");
  return (
    <>
      <FilterBar filters={forecastFilters()} hrefFor={scenarioHref}>
        <LossPicker />
        <MethodMenu />
        <FlagCheckbox name="temporary" label={t("forecast.temporary")} change={changeScenario} />
      </FilterBar>
      <div class="row">
        <Segmented
          label={t("forecast.scenario")}
          // A link may name a horizon that is not offered.
          choices={[...new Set(["", ...HORIZONS, horizon])]}
          value={horizon}
          textOf={(each) =>
            each ? t("forecast.next", { duration: windowText(each) }) : t("forecast.growth")
          }
          onChoose={(each) => each !== horizon && changeScenario({ horizon: each, growth: null })}
        />
        {horizon ? <span class="muted small">{t("forecast.horizonKey")}</span> : <GrowthSlider />}
      </div>
    </>
  );
}

function MethodMenu() {
  const method = choiceParam("method", METHODS) ?? "auto";
  return (
    <select
      aria-label={t("forecast.method")}
      class={method === "auto" ? undefined : "active"}
      value={method}
      onChange={({ currentTarget: { value } }) => changeScenario({ method: value === "auto" ? null : value })}
    >
      {METHODS.map((each) => (
        <option key={each} value={each}>
          {labelled(t("forecast.method"), t(`method.${each}`))}
        </option>
      ))}
    </select>
  );
}
