import { Link } from "../../components/link";
import { type Column, Table } from "../../components/table";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { hrefTo } from "../../state/url";
import { gpuName } from "../names";
import type { Gpu, Holder } from "../types";

interface Holding {
  gpu: Gpu;
  pod: Holder;
}

function partHeld({ gpu, pod }: Holding): string {
  const isPod = (other: Holder) => other.namespace === pod.namespace && other.name === pod.name;
  const slices = gpu.slices.filter((slice) => slice.pods.some(isPod));
  if (slices.length > 0) return slices.map((slice) => format.name(slice.profile)).join(", ");
  if (pod.share !== null) return format.percent(pod.share);
  return gpu.replicas > 1
    ? t("detail.replicaCount", { count: pod.units })
    : t("inventory.gpuCount", { count: 1 });
}

function ScopeLink({ filter, name }: { filter: "team" | "namespace"; name: string | null }) {
  if (!name) return <>{t("unknown")}</>;
  return <Link href={hrefTo("inventory", { view: "list", [filter]: name })}>{format.name(name)}</Link>;
}

function PodCell({ pod }: { pod: Holder }) {
  return (
    <>
      {format.name(pod.name)} {pod.holderInferred && <span class="badge">{t("detail.inferred")}</span>}
      <div class="muted small">{format.name(pod.workload)}</div>
    </>
  );
}

/** Every pod on these GPUs, however many share one. */
export function Holders({ gpus }: { gpus: Gpu[] }) {
  const rows = gpus.flatMap((gpu) => gpu.pods.map((pod) => ({ gpu, pod })));
  if (rows.length === 0) {
    return (
      <p class="muted">
        {t(gpus.every((gpu) => gpu.held === false) ? "detail.noHolders" : "detail.holdersUnknown")}
      </p>
    );
  }
  const columns: Column<Holding>[] = [
    { title: t("field.pod"), class: "wrap", cell: ({ pod }) => <PodCell pod={pod} /> },
    { title: t("field.namespace"), cell: ({ pod }) => <ScopeLink filter="namespace" name={pod.namespace} /> },
    { title: t("field.team"), cell: ({ pod }) => <ScopeLink filter="team" name={pod.team} /> },
    { title: t("detail.holds"), cell: partHeld },
  ];
  if (gpus.length > 1) columns.unshift({ title: t("field.gpu"), cell: ({ gpu }) => gpuName(gpu) });
  if (rows.some(({ pod }) => pod.utilization !== null)) {
    columns.push({
      title: t("field.utilization"),
      class: "number",
      cell: ({ pod }) => format.percent(pod.utilization),
    });
  }
  return (
    <>
      <Table label={t("detail.holders")} columns={columns} rows={rows} />
      {rows.some(({ pod }) => pod.holderInferred) && <p class="muted small">{t("detail.holderInferred")}</p>}
    </>
  );
}
