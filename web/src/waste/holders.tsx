// The holders that are idle, oversized, or quiet for a reason.
import { totalOf } from "../api/result";
import { Link } from "../components/link";
import { type Column, More, Table } from "../components/table";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { hrefWith } from "../state/url";
import type { IdleHolder, OversizedHolder, Owner, Size, Waste } from "./types";
import { WorkloadLink } from "./workload-link";

interface Props {
  waste: Waste;
  onMore: () => void;
}

function ownerColumns(): Column<Owner>[] {
  return [
    { title: t("field.workload"), cell: (owner) => <WorkloadLink {...owner} /> },
    { title: t("field.cluster"), cell: (owner) => format.name(owner.cluster) },
    { title: t("field.team"), cell: (owner) => format.name(owner.team) },
    { title: t("waste.contact"), cell: (owner) => owner.contact && format.name(owner.contact) },
  ];
}

function idleColumns(currency: string): Column<IdleHolder>[] {
  const gpus = ({ gpus: idle, heldGpus }: IdleHolder) =>
    format.number(idle, 2) + (heldGpus > idle ? ` / ${format.number(heldGpus, 2)}` : "");
  const idleFor = (holder: IdleHolder) => {
    const duration = format.duration(holder.idleSeconds);
    return holder.idleOrLonger ? t("time.orLonger", { duration }) : duration;
  };
  return [
    ...ownerColumns(),
    { title: t("field.gpus"), class: "number", cell: gpus },
    { title: t("waste.idleFor"), class: "number", cell: idleFor },
    {
      title: t("waste.perMonth"),
      class: "number",
      cell: (holder) => format.money(holder.costPerMonth, currency),
    },
  ];
}

export function IdleHolders({ waste, onMore }: Props) {
  const rows = waste.idle;
  const { below, forSeconds } = waste.idleRule;
  return (
    <section>
      <div class="section-head">
        <h2>{t("waste.idleHolders")}</h2>
        <p class="muted small">
          {t("waste.idleRule", { below: format.percent(below, 1), duration: format.duration(forSeconds) })}
        </p>
      </div>
      {rows.length === 0 ? (
        <p class="muted">{t("waste.noIdle")}</p>
      ) : (
        <Table label={t("waste.idleHolders")} columns={idleColumns(waste.currency)} rows={rows} />
      )}
      <More shown={rows.length} total={totalOf(waste, "idle")} onMore={onMore} />
    </section>
  );
}

export function PartlyIdleHolders({ waste, onMore }: Props) {
  const rows = waste.partlyIdle;
  if (rows.length === 0) return null;
  return (
    <section>
      <h2>{t("waste.partlyIdle")}</h2>
      <Table label={t("waste.partlyIdle")} columns={idleColumns(waste.currency)} rows={rows} />
      <More shown={rows.length} total={totalOf(waste, "partlyIdle")} onMore={onMore} />
    </section>
  );
}

const QUIET_LISTS = ["standby", "kept", "unconfirmed"] as const;

export function QuietHolders({ waste, onMore }: Props) {
  const rows = QUIET_LISTS.flatMap((list) =>
    waste[list].map((holder) => ({
      ...holder,
      why: t(`waste.${list}`, { date: format.time(holder.keepUntil) }),
    })),
  );
  if (rows.length === 0) return null;
  const columns: Column<IdleHolder & { why: string }>[] = [
    ...idleColumns(waste.currency),
    { title: t("waste.why"), cell: (holder) => holder.why },
  ];
  return (
    <section>
      <h2>{t("waste.quiet")}</h2>
      <Table label={t("waste.quiet")} columns={columns} rows={rows} />
      <More
        shown={rows.length}
        total={QUIET_LISTS.reduce((sum, list) => sum + totalOf(waste, list), 0)}
        onMore={onMore}
      />
    </section>
  );
}

const sizeOf = (size: Size) => `${size.devicesPerPod} × ${format.name(size.profile ?? size.model)}`;

export function OversizedHolders({ waste, onMore }: Props) {
  const rows = waste.oversized;
  const columns: Column<OversizedHolder>[] = [
    ...ownerColumns(),
    { title: t("waste.podHas"), cell: sizeOf },
    { title: t("waste.podFits"), cell: ({ fits: [best] }) => best && sizeOf(best) },
    {
      title: t("waste.peakMemory"),
      class: "number",
      cell: (holder) => format.gibibytes(holder.peakMemoryMiB),
    },
    {
      title: t("waste.saving"),
      class: "number",
      cell: (holder) => format.money(holder.savingPerMonth, waste.currency),
    },
  ];
  return (
    <section>
      <h2>{t("waste.oversized")}</h2>
      {!rows && (
        <p class="muted">
          {t("waste.needsWeek")}{" "}
          <Link href={hrefWith({ window: "7d", month: null })}>{t("waste.useWeek")}</Link>
        </p>
      )}
      {rows?.length === 0 && <p class="muted">{t("waste.noOversized")}</p>}
      {!!rows?.length && <Table label={t("waste.oversized")} columns={columns} rows={rows} />}
      <More shown={rows?.length ?? 0} total={totalOf(waste, "oversized")} onMore={onMore} />
    </section>
  );
}
