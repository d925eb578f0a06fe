import "./queues.css";

import { useResource } from "../api/use-resource";
import { Export } from "../components/export";
import { FilterBar, filterValues } from "../components/filter-bar";
import { Assumptions, Caveats } from "../components/findings";
import { Loaded } from "../components/loaded";
import { PageHead } from "../components/page-head";
import { SearchBox } from "../components/search-box";
import { WindowPicker } from "../components/window-picker";
import { t } from "../i18n";
import { hrefWith, param, setParams } from "../state/url";
import { Checks } from "./checks";
import { ExplanationDrawer } from "./explanation/drawer";
import { FirstFindings } from "./first-findings";
import { QueueKpis } from "./kpis";
import { FreeRoom } from "./room";
import { QueueTree } from "./tree";
import type { Quota } from "./types";
import { WaitingJobs } from "./waiting";
import { WhatIf } from "./what-if/what-if";

export const QUEUES_FILTERS = ["cluster", "namespace"] as const;
const WINDOWS = ["1h", "24h", "7d"];

export function QueuesPage() {
  const filters = filterValues(QUEUES_FILTERS);
  const params = { ...filters, window: param("window") || "24h" };
  // The whole result is fetched, since the counts and the search are of all of it. Only a part is drawn.
  const resource = useResource<Quota>("quota", params);
  return (
    <>
      <PageHead title={t("queues.title")} description={t("queues.description")}>
        <Export command="quota" params={params} />
      </PageHead>
      <FilterBar filters={filters}>
        <SearchBox
          label={t("queues.search")}
          value={param("search")}
          hrefFor={(search) => hrefWith({ search })}
        />
        <span class="spacer" />
        <WindowPicker choices={WINDOWS} value={params.window} onChoose={(window) => setParams({ window })} />
      </FilterBar>
      <Loaded resource={resource}>
        {(quota) => (
          <>
            <Caveats result={quota} />
            {!quota.unjudged && <Report quota={quota} />}
            <Assumptions result={quota} />
          </>
        )}
      </Loaded>
      {param("job") && <ExplanationDrawer />}
    </>
  );
}

function Report({ quota }: { quota: Quota }) {
  const search = param("search");
  return (
    <>
      <QueueKpis quota={quota} />
      <QueueTree quota={quota} search={search} />
      <WhatIf />
      <WaitingJobs quota={quota} search={search} />
      <div class="columns">
        {quota.findings.length > 0 && (
          <section>
            <h2>{t("result.findings")}</h2>
            <FirstFindings result={quota} />
          </section>
        )}
        <div>
          <Checks checks={quota.checks} />
          <FreeRoom room={quota.room} />
        </div>
      </div>
    </>
  );
}
