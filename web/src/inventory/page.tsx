import "./inventory.css";

import { useResource } from "../api/use-resource";
import { Export } from "../components/export";
import { FilterBar, type Filters } from "../components/filter-bar";
import { Caveats } from "../components/findings";
import { Loaded } from "../components/loaded";
import { PageHead } from "../components/page-head";
import { SearchBox } from "../components/search-box";
import { Segmented } from "../components/segmented";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { navigate, param } from "../state/url";
import { Attention } from "./attention";
import { Drawer } from "./detail/drawer";
import { NoGpus } from "./empty";
import { Explorer } from "./explorer/explorer";
import { InventoryKpis } from "./kpis";
import { List } from "./list/list";
import {
  currentFilters,
  currentView,
  drawerGpu,
  inventoryHref,
  NO_SELECTION,
  type View,
  VIEWS,
} from "./route";
import { Topology } from "./topology/topology";
import type { FleetMap, Inventory } from "./types";

const FINDINGS_SHOWN = 20;

export function InventoryPage() {
  const view = currentView();
  const filters = currentFilters();
  const drawer = drawerGpu();
  // The figures ignore the state filter, since they are what one chooses a state from.
  const overview = useResource<Inventory>("inventory", { ...filters, state: null, limit: FINDINGS_SHOWN });
  const scope = [...(filters.team ?? []), ...(filters.namespace ?? [])].map(format.name);
  return (
    <>
      <PageHead
        title={t("inventory.title")}
        description={
          scope.length > 0
            ? t("inventory.scoped", { names: scope.join(", "), count: scope.length })
            : t("inventory.description")
        }
      >
        <Segmented
          label={t("view.label")}
          choices={VIEWS}
          value={view}
          textOf={(each) => t(`view.${each}`)}
          onChoose={(each) =>
            each !== view && navigate(inventoryHref({ view: each, ...NO_SELECTION, tab: null }))
          }
        />
      </PageHead>
      <Loaded resource={overview}>
        {(inventory) => (
          <>
            <InventoryKpis summary={inventory.summary} states={filters.state ?? []} />
            <Caveats result={inventory} />
            <Attention inventory={inventory} />
          </>
        )}
      </Loaded>
      <FilterBar filters={filters} hrefFor={inventoryHref}>
        <SearchBox
          label={t("field.search")}
          placeholder={t("filter.searchHint")}
          value={param("search")}
          hrefFor={(search) => inventoryHref({ search })}
        />
        <span class="spacer" />
        <Export command="inventory" params={{ ...filters, sort: param("sort") }} csvOnly />
      </FilterBar>
      {/* It loads beside the figures, but stays hidden until they come: one failure is shown once. */}
      <div class="view" hidden={!overview.data}>
        {view === "list" ? <List filters={filters} /> : <MapView view={view} filters={filters} />}
      </div>
      {drawer && <Drawer id={drawer} />}
    </>
  );
}

function MapView({ view, filters }: { view: View; filters: Filters }) {
  const resource = useResource<FleetMap>("map", filters);
  return (
    <Loaded resource={resource}>
      {(map) => {
        if (map.summary.gpus === 0) return <NoGpus filters={filters} />;
        return view === "explorer" ? (
          <Explorer map={map} filters={filters} />
        ) : (
          <Topology map={map} filters={filters} />
        );
      }}
    </Loaded>
  );
}
