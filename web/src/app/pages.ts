import type { ComponentType } from "preact";
import { ASSESS_FILTERS, AssessPage } from "../assess/page";
import type { FilterName } from "../components/filter-bar";
import { CPU_FILTERS, CpuPage } from "../cpu/page";
import { ForecastPage } from "../forecast/page";
import { FORECAST_FILTERS } from "../forecast/route";
import type { MessageKey } from "../i18n";
import { InventoryPage } from "../inventory/page";
import { INVENTORY_FILTERS } from "../inventory/route";
import { QUEUES_FILTERS, QueuesPage } from "../queues/page";
import { pageName } from "../state/url";
import { WASTE_FILTERS, WastePage } from "../waste/page";

export interface Page {
  /** The server must answer this path with index.html. */
  path: string;
  label: MessageKey;
  Component: ComponentType;
  /** The filters that follow the reader here from another page. */
  filters: readonly FilterName[];
}

export const PAGES: [Page, ...Page[]] = [
  { path: "inventory", label: "inventory.page", Component: InventoryPage, filters: INVENTORY_FILTERS },
  { path: "forecast", label: "forecast.page", Component: ForecastPage, filters: FORECAST_FILTERS },
  { path: "waste", label: "waste.page", Component: WastePage, filters: WASTE_FILTERS },
  { path: "queues", label: "queues.page", Component: QueuesPage, filters: QUEUES_FILTERS },
  { path: "assess", label: "assess.page", Component: AssessPage, filters: ASSESS_FILTERS },
  { path: "cpu", label: "cpu.page", Component: CpuPage, filters: CPU_FILTERS },
];

export function currentPage(): Page {
  return PAGES.find((page) => page.path === pageName()) ?? PAGES[0];
}
