// The tabbed detail of whatever the tree has selected.
import type { ComponentChildren } from "preact";
import { totalOf } from "../../api/result";
import { Assumptions } from "../../components/findings";
import { StateLabel } from "../../components/state";
import { Tabs } from "../../components/tabs";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { choiceParam, navigate, type Params } from "../../state/url";
import { GpuOverview } from "../detail/gpu-overview";
import { Health } from "../detail/health";
import { History } from "../detail/history";
import { Holders } from "../detail/holders";
import { Missing, NotOneGpu, onlyGpu } from "../detail/missing";
import { GpusTable, PoolsTable } from "../detail/tables";
import { gpuTitle } from "../names";
import { drawerHref, explorerHref, inventoryHref } from "../route";
import type { Inventory } from "../types";

type Tab = "overview" | "holders" | "history" | "health";

interface PanelProps {
  title: string;
  inventory: Inventory;
  /** Every panel also has the health tab. */
  tabs: Partial<Record<Tab, ComponentChildren>>;
  children: ComponentChildren;
}

function Panel({ title, inventory, tabs, children }: PanelProps) {
  const contents = { ...tabs, health: <Health inventory={inventory} /> };
  const names = Object.keys(contents) as Tab[];
  const current = choiceParam("tab", names) ?? "overview";
  const findings = totalOf(inventory, "findings");
  return (
    <>
      <div class="detail-head">
        <h2>{title}</h2>
        {children}
      </div>
      <Tabs
        label={t("detail.label")}
        tabs={names}
        current={current}
        textOf={(tab) =>
          t(`detail.${tab}`) + (tab === "health" && findings > 0 ? ` (${format.number(findings)})` : "")
        }
        onChoose={(tab) => navigate(inventoryHref({ tab }))}
      >
        {contents[current]}
      </Tabs>
    </>
  );
}

export function GpuPanel({ id, inventory }: { id: string; inventory: Inventory }) {
  const gpu = onlyGpu(inventory);
  if (!gpu)
    return <NotOneGpu id={id} inventory={inventory} hrefFor={(each) => explorerHref({ gpu: each })} />;
  const tabs = {
    overview: <GpuOverview gpu={gpu} />,
    holders: <Holders gpus={[gpu]} />,
    history: <History query={{ gpu: gpu.id }} />,
  };
  return (
    <Panel title={gpuTitle(gpu)} inventory={inventory} tabs={tabs}>
      <StateLabel state={gpu.state} />
      <span class="spacer" />
      <button onClick={() => navigate(drawerHref(gpu.id))}>{t("detail.open")}</button>
    </Panel>
  );
}

export function NodePanel({ name, query, inventory }: { name: string; query: Params; inventory: Inventory }) {
  const { gpus } = inventory;
  if (gpus.length === 0) return <Missing name={name} />;
  const tabs = {
    overview: <GpusTable gpus={gpus} />,
    holders: <Holders gpus={gpus} />,
    history: <History query={query} />,
  };
  const about = new Set(
    [...gpus.map((gpu) => gpu.cluster), ...gpus.map((gpu) => gpu.model)].map(format.name),
  );
  return (
    <Panel title={format.name(name)} inventory={inventory} tabs={tabs}>
      <span class="muted">
        {[...about, t("inventory.gpuCount", { count: inventory.summary.gpus })].join(" · ")}
      </span>
    </Panel>
  );
}

/** One cluster, or with no name all of them. */
export function FleetPanel({ cluster, inventory }: { cluster: string; inventory: Inventory }) {
  const { nodes, gpus } = inventory.summary;
  const unmatched = totalOf(inventory, "unmatched");
  const overview = (
    <>
      <PoolsTable pools={inventory.pools} />
      {unmatched > 0 && <p class="muted">{t("inventory.unmatched", { count: unmatched })}</p>}
      <Assumptions result={inventory} />
    </>
  );
  return (
    <Panel
      title={cluster ? format.name(cluster) : t("explorer.fleet")}
      inventory={inventory}
      tabs={{ overview }}
    >
      <span class="muted">
        {t("inventory.nodeCount", { count: nodes })} · {t("inventory.gpuCount", { count: gpus })}
      </span>
    </Panel>
  );
}
