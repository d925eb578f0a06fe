// Whose the hours were, and what they cost.
import type { ComponentChildren } from "preact";
import { totalOf } from "../api/result";
import { Export } from "../components/export";
import { FlagCheckbox } from "../components/flag-checkbox";
import { Link } from "../components/link";
import { PercentMeter } from "../components/meter";
import { Segmented } from "../components/segmented";
import { type Column, More, Table } from "../components/table";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { choiceParam, hrefWith, type Params, setParams } from "../state/url";
import { costOf } from "./cost";
import type { Account, Charges, Waste } from "./types";
import { WorkloadLink } from "./workload-link";

const GROUPINGS = ["team", "namespace", "workload", "model"] as const;
type Grouping = (typeof GROUPINGS)[number];
const TOP_HOLDERS = 10;

const fieldOf = (by: Grouping) => (by === "model" ? "gpuModel" : by);

function AccountName({ account, by }: { account: Account; by: Grouping }) {
  const { party = "holder", name = null, cluster } = account;
  const link = name ? (
    <Link href={hrefWith({ [fieldOf(by)]: name })}>{format.name(name)}</Link>
  ) : (
    t("unknown")
  );
  return (
    <>
      {party !== "holder" ? t(`party.${party}`) : by === "workload" ? <WorkloadLink {...account} /> : link}{" "}
      {cluster && <span class="muted">{format.name(cluster)}</span>}
    </>
  );
}

function columnsOf(by: Grouping, currency: string, total?: Charges): Column<Account>[] {
  const figure = (title: string, cell: (charges: Charges) => ComponentChildren) => ({
    title,
    class: "number",
    cell,
    footer: total && cell(total),
  });
  return [
    {
      title: t(`field.${fieldOf(by)}`),
      class: "wrap",
      cell: (account) => <AccountName account={account} by={by} />,
      footer: total && t("waste.total"),
    },
    figure(t("waste.gpuHours"), (charges) => format.hours(charges.gpuHours)),
    figure(
      t("waste.idleShare"),
      ({ heldGpuHours: held, idleGpuHours: idle }) => held > 0 && <PercentMeter ratio={idle / held} />,
    ),
    figure(t("waste.idleCost"), (charges) => format.money(charges.idleCost, currency)),
    figure(t("waste.cost"), (charges) => costOf(charges, currency)),
  ];
}

export function Showback({ waste, params, onMore }: { waste: Waste; params: Params; onMore: () => void }) {
  const by = choiceParam("by", GROUPINGS) ?? "team";
  const rows = waste[`${by}s`];
  return (
    <section class="accounts" aria-label={t("waste.showback")}>
      <div class="section-head">
        <h2>{t("waste.showback")}</h2>
        <span class="spacer" />
        <Segmented
          label={t("waste.groupBy")}
          choices={GROUPINGS}
          value={by}
          textOf={(each) => t(`field.${fieldOf(each)}`)}
          onChoose={(each) => setParams({ by: each })}
        />
        <Export command="waste" params={{ ...params, by }} csvOnly />
      </div>
      <Table label={t("waste.showback")} columns={columnsOf(by, waste.currency, waste.total)} rows={rows} />
      <More shown={rows.length} total={totalOf(waste, `${by}s`)} onMore={onMore} />
      <FlagCheckbox name="spread" label={t("waste.spread")} />
    </section>
  );
}

export function TopHolders({ waste }: { waste: Waste }) {
  const rows = waste.workloads.filter((account) => account.party === "holder").slice(0, TOP_HOLDERS);
  if (rows.length === 0) return null;
  return (
    <section class="accounts">
      <div class="section-head">
        <h2>{t("waste.topHolders")}</h2>
      </div>
      <Table label={t("waste.topHolders")} columns={columnsOf("workload", waste.currency)} rows={rows} />
    </section>
  );
}
