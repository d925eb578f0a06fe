// Where the other pages show more of an area, or of one item.
import { hrefTo, listParam, param, type Params } from "../state/url";
import type { AreaName, Item } from "./types";

const PAGE_OF: Record<AreaName, string> = {
  faults: "inventory",
  forecast: "forecast",
  queues: "queues",
  waste: "waste",
  setup: "assess",
  cpu: "cpu",
};

export function areaHref(area: AreaName, params: Params = {}): string {
  const growth = area === "forecast" ? param("growth") : null;
  return hrefTo(PAGE_OF[area], { cluster: listParam("cluster"), growth, ...params });
}

export function itemHref({ area, command, cluster, node, namespace, workload, related }: Item): string {
  if (area === "forecast") return areaHref(area);
  if (related.some(({ tie }) => tie === "alike")) return areaHref(area, { cluster });
  switch (area) {
    case "faults":
      return areaHref(
        area,
        workload ? { view: "list", cluster, namespace, search: workload } : { in: cluster, node },
      );
    case "queues":
      return areaHref(area, {
        cluster,
        job: / explain /.test(command) && `${cluster}/${namespace}/${workload}`,
      });
    case "waste":
      return areaHref(area, { cluster, namespace });
    case "cpu":
      return areaHref(area, { cluster, namespace, workload: workload?.split("/").at(-1) });
    case "setup":
      return areaHref(area, { cluster });
  }
}
