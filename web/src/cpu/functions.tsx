import { Table } from "../components/table";
import { type MessageKey, t } from "../i18n";
import * as format from "../i18n/format";
import type { Cpu } from "./types";

interface Props<Row> {
  title: MessageKey;
  rows: Row[];
  figures: [MessageKey, (row: Row) => string][];
}

function Functions<Row extends { name: string }>({ title, rows, figures }: Props<Row>) {
  if (rows.length === 0) return null;
  return (
    <section>
      <h2>{t(title)}</h2>
      <Table
        label={t(title)}
        rows={rows}
        columns={[
          { title: t("cpu.function"), cell: (row) => <code>{format.name(row.name)}</code>, class: "wrap" },
          ...figures.map(([key, cell]) => ({ title: t(key), cell, class: "number" })),
        ]}
      />
    </section>
  );
}

const share = (ratio: number) => format.percent(ratio, 1);

export function FunctionTables({ cpu: { base, allocationSites, functions } }: { cpu: Cpu }) {
  const amount = (value: number) => (base?.basis === "shares" ? share(value) : format.number(value, 2));
  return (
    <>
      <Functions
        title="cpu.comparison"
        rows={base?.functions ?? []}
        figures={[
          ["cpu.before", (row) => amount(row.before)],
          ["cpu.after", (row) => amount(row.after)],
        ]}
      />
      <Functions
        title="cpu.allocationSites"
        rows={allocationSites.map((site) => ({ ...site, name: site.function }))}
        figures={[["cpu.share", (row) => share(row.share)]]}
      />
      <Functions
        title="cpu.functions"
        rows={functions}
        figures={[
          ["cpu.self", (row) => share(row.selfShare)],
          ["cpu.total", (row) => share(row.totalShare)],
        ]}
      />
    </>
  );
}
