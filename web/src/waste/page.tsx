import "./waste.css";

import { useState } from "preact/hooks";
import { useResource } from "../api/use-resource";
import { Export } from "../components/export";
import { FilterBar, filterValues } from "../components/filter-bar";
import { Assumptions, Caveats, Findings } from "../components/findings";
import { flagParam } from "../components/flag-checkbox";
import { Loaded } from "../components/loaded";
import { Notice } from "../components/notice";
import { PageHead } from "../components/page-head";
import { t } from "../i18n";
import { param, type Params } from "../state/url";
import { Showback, TopHolders } from "./accounts";
import { IdleHolders, OversizedHolders, PartlyIdleHolders, QuietHolders } from "./holders";
import { WasteKpis } from "./kpis";
import { LedgerChart } from "./ledger";
import { period, PeriodPicker } from "./period-picker";
import type { Waste } from "./types";

export const WASTE_FILTERS = ["cluster", "gpuModel", "team", "namespace"] as const;
const FIRST_LIMIT = 25;

export function WastePage() {
  const filters = filterValues([...WASTE_FILTERS, "node", "timeZone"]);
  const params = {
    ...filters,
    ...period(),
    spread: flagParam("spread"),
    idleFor: param("idleFor"),
    idleBelow: param("idleBelow"),
  };
  const [limit, setLimit] = useState(FIRST_LIMIT);
  const resource = useResource<Waste>("waste", { ...params, limit });
  return (
    <>
      <PageHead title={t("waste.title")} description={t("waste.description")}>
        <Export command="waste" params={{ ...params, by: param("by") }} />
      </PageHead>
      <FilterBar filters={filters}>
        <span class="spacer" />
        <PeriodPicker />
      </FilterBar>
      <Loaded resource={resource}>
        {(waste) => (
          <>
            <Caveats result={waste} />
            {!waste.unjudged && <Report waste={waste} params={params} onMore={() => setLimit(2 * limit)} />}
            <Assumptions result={waste} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Report({ waste, params, onMore }: { waste: Waste; params: Params; onMore: () => void }) {
  if (waste.ledger.gpuHours === 0) return <Notice tone="empty" message={t("waste.empty")} />;
  return (
    <>
      <WasteKpis waste={waste} />
      <LedgerChart waste={waste} />
      <IdleHolders waste={waste} onMore={onMore} />
      <div class="columns">
        <Showback waste={waste} params={params} onMore={onMore} />
        <TopHolders waste={waste} />
      </div>
      <PartlyIdleHolders waste={waste} onMore={onMore} />
      <OversizedHolders waste={waste} onMore={onMore} />
      <QuietHolders waste={waste} onMore={onMore} />
      {waste.findings.length > 0 && (
        <section>
          <h2>{t("result.findings")}</h2>
          <Findings result={waste} onMore={onMore} />
        </section>
      )}
    </>
  );
}
