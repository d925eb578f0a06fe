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
import { address, navigate, pageName } from "../state/url";
import { STATUS_FILTERS, StatusPage } from "../status/page";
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
  { path: "status", label: "status.page", Component: StatusPage, filters: STATUS_FILTERS },
  { path: "inventory", label: "inventory.page", Component: InventoryPage, filters: INVENTORY_FILTERS },
  { path: "forecast", label: "forecast.page", Component: ForecastPage, filters: FORECAST_FILTERS },
  { path: "waste", label: "waste.page", Component: WastePage, filters: WASTE_FILTERS },
  { path: "queues", label: "queues.page", Component: QueuesPage, filters: QUEUES_FILTERS },
  { path: "assess", label: "assess.page", Component: AssessPage, filters: ASSESS_FILTERS },
  { path: "cpu", label: "cpu.page", Component: CpuPage, filters: CPU_FILTERS },
];

/** A link to the root with a parameter of the inventory's, such as `/?team=vision`, is to the inventory. */
export function followInventoryLink(): void {
  const { search, searchParams } = address.get();
  const own = [...INVENTORY_FILTERS, "view", "status", "search", "sort", "gpu", "node", "tab"];
  if (pageName() === "" && own.some((name) => name !== "cluster" && searchParams.has(name))) {
    navigate(`./inventory${search}`, "replace");
  }
}

export function currentPage(): Page {
  return PAGES.find((page) => page.path === pageName()) ?? PAGES[0];
}
