import "./explorer.css";

import { useMemo, useRef } from "preact/hooks";
import { useResource } from "../../api/use-resource";
import type { Filters } from "../../components/filter-bar";
import { Loaded } from "../../components/loaded";
import { SearchBox } from "../../components/search-box";
import { t } from "../../i18n";
import { param, type Params } from "../../state/url";
import { gpuQuery, inventoryHref } from "../route";
import type { FleetMap, Gpu, Inventory } from "../types";
import { FleetPanel, GpuPanel, NodePanel } from "./panels";
import { findPath, type Path } from "./rows";
import { Splitter, useTreeWidth } from "./splitter";
import { Tree } from "./tree";

const GPUS_IN_DETAIL = 128;

interface Selection {
  cluster: string;
  node: string;
  gpu: string;
}

function queryOf({ cluster, node, gpu }: Selection, filters: Filters): Params {
  if (gpu) return gpuQuery(gpu);
  return { ...(!node && filters), node, cluster: cluster || filters.cluster };
}

/** A link may name a GPU by UUID or bare index. Then only the server's answer says where it is. */
function locate(map: FleetMap, wanted: Selection, answer: Gpu | undefined): Path | undefined {
  if (wanted.gpu) {
    const isAnswer = ({ cluster, node, gpu }: Path) =>
      cluster?.name === answer?.cluster && node?.name === answer?.node && gpu?.index === answer?.index;
    return findPath(map, ({ gpu }) => gpu?.id === wanted.gpu) ?? (answer && findPath(map, isAnswer));
  }
  if (!wanted.node && !wanted.cluster) return {};
  return findPath(
    map,
    ({ cluster, node }) =>
      (!wanted.cluster || cluster?.name === wanted.cluster) && (node?.name ?? "") === wanted.node,
  );
}

export function Explorer({ map, filters }: { map: FleetMap; filters: Filters }) {
  const [cluster, node, gpu] = [param("in"), param("node"), param("gpu")];
  const query = queryOf({ cluster, node, gpu }, filters);
  const detail = useResource<Inventory>("inventory", { ...query, limit: GPUS_IN_DETAIL });
  const answer = gpu && !detail.outdated ? detail.data?.gpus[0] : undefined;
  const selected = useMemo(
    () => locate(map, { cluster, node, gpu }, answer),
    [map, cluster, node, gpu, answer],
  );

  // A panel is made when its answer comes, so the previous one stays whole until then.
  const panel = useLastSettled(detail.outdated, (inventory: Inventory) => {
    if (gpu) return <GpuPanel id={gpu} inventory={inventory} />;
    if (node) return <NodePanel name={node} query={query} inventory={inventory} />;
    return <FleetPanel cluster={cluster} inventory={inventory} />;
  });

  return (
    <div class="explorer" style={{ "--tree-width": `${useTreeWidth()}px` }}>
      <div class="tree-pane">
        <SearchBox
          label={t("explorer.find")}
          value={param("tree")}
          hrefFor={(tree) => inventoryHref({ tree })}
        />
        <Tree map={map} search={param("tree").trim()} selected={selected} />
      </div>
      <Splitter />
      <section class="detail-pane" aria-label={t("detail.label")}>
        <Loaded resource={detail}>{panel}</Loaded>
      </section>
    </div>
  );
}

function useLastSettled<T>(outdated: boolean, value: T): T {
  const last = useRef(value);
  if (!outdated) last.current = value;
  return last.current;
}
