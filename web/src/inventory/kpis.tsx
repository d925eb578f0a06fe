import { Kpi } from "../components/kpi";
import { Meter } from "../components/meter";
import { type State, StateLabel, STATES } from "../components/state";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { currentView, inventoryHref, NO_SELECTION, type View } from "./route";
import type { Summary } from "./types";

const SHOWN_AT_ZERO: State[] = ["running", "idle", "free", "error"];

// A node that filters is part of what was counted; a node that is only selected is not.
function href(view: View, state: State | null): string {
  return inventoryHref({ ...(currentView() === "explorer" ? NO_SELECTION : { gpu: null }), view, state });
}

export function InventoryKpis({ summary, states }: { summary: Summary; states: string[] }) {
  return (
    <ul class="kpis" aria-label={t("inventory.summary")}>
      <Kpi label={t("inventory.nodes")} value={format.number(summary.nodes)} href={href("topology", null)} />
      <Kpi label={t("inventory.total")} value={format.number(summary.gpus)} href={href("list", null)} />
      {STATES.filter((state) => summary[state] > 0 || SHOWN_AT_ZERO.includes(state)).map((state) => (
        <Kpi
          key={state}
          label={<StateLabel state={state} />}
          value={format.number(summary[state])}
          href={href("list", state)}
          current={states.includes(state)}
        />
      ))}
      <Kpi
        label={t("inventory.allocated")}
        hint={t("inventory.allocatedMeaning")}
        value={format.percent(summary.allocatedRatio)}
      >
        <Meter ratio={summary.allocatedRatio} />
      </Kpi>
    </ul>
  );
}
