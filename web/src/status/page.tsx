import "./status.css";

import { useResource } from "../api/use-resource";
import { Export } from "../components/export";
import { FilterBar, filterValues } from "../components/filter-bar";
import { Assumptions, Caveats } from "../components/findings";
import { Loaded } from "../components/loaded";
import { Notice } from "../components/notice";
import { PageHead } from "../components/page-head";
import { More } from "../components/table";
import { t } from "../i18n";
import { param, setParams } from "../state/url";
import { Items } from "./items";
import { Areas, StatusKpis } from "./summary";
import type { Status } from "./types";

export const STATUS_FILTERS = ["cluster"] as const;
const MORE_AT_A_TIME = 20;

export function StatusPage() {
  const filters = filterValues(STATUS_FILTERS);
  const params = { ...filters, top: param("top"), growth: param("growth"), window: param("window") };
  const resource = useResource<Status>("status", params);
  return (
    <>
      <PageHead title={t("status.title")} description={t("status.description")}>
        <Export command="status" params={params} />
      </PageHead>
      <FilterBar filters={filters} />
      <Loaded resource={resource}>
        {(status) => (
          <>
            <Caveats result={status} />
            {status.summary.gpus > 0 && <StatusKpis status={status} />}
            <div class="status">
              <Attention status={status} />
              <Areas areas={status.areas} />
            </div>
            <Assumptions result={status} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Attention({ status: { items, moreItems, conclusion, currency } }: { status: Status }) {
  return (
    <section>
      <h2>{t("status.attention")}</h2>
      {items.length === 0 ? (
        <Notice tone="empty" message={conclusion} />
      ) : (
        <Items items={items} currency={currency} />
      )}
      <More
        shown={items.length}
        total={items.length + moreItems}
        onMore={() => setParams({ top: items.length + MORE_AT_A_TIME })}
      />
    </section>
  );
}
