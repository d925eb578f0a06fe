import { totalOf } from "../../api/result";
import { Findings } from "../../components/findings";
import { type Column, More, Table } from "../../components/table";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import type { Incident, Inventory } from "../types";

export function Health({ inventory }: { inventory: Inventory }) {
  const { findings, incidents } = inventory;
  if (findings.length === 0 && incidents.length === 0) return <p class="muted">{t("health.clear")}</p>;
  return (
    <>
      <Findings result={inventory} />
      {incidents.length > 0 && (
        <Table label={t("health.incidents")} columns={incidentColumns()} rows={incidents} />
      )}
      <More shown={incidents.length} total={totalOf(inventory, "incidents")} />
    </>
  );
}

function Subject({ incident: { namespace, workload, nodes, oddNode } }: { incident: Incident }) {
  return (
    <>
      {format.name(workload ? `${namespace}/${workload}` : nodes.join(", "))}
      {oddNode && (
        <div class="muted small">
          {t("filter.tag", { field: t("health.oddNode"), value: format.name(oddNode) })}
        </div>
      )}
    </>
  );
}

function firstSeen(incident: Incident): string {
  const time = format.time(incident.firstSeen, format.DAY_AND_CLOCK);
  return incident.firstSeenOrEarlier ? t("health.orEarlier", { time }) : time;
}

function incidentColumns(): Column<Incident>[] {
  return [
    { title: t("health.incidents"), class: "wrap", cell: (incident) => <Subject incident={incident} /> },
    { title: t("health.faulty"), class: "number", cell: (incident) => format.number(incident.faultyGpus) },
    { title: t("health.hung"), class: "number", cell: (incident) => format.number(incident.hungGpus) },
    { title: t("health.firstSeen"), cell: firstSeen },
    {
      title: t("health.hoursLost"),
      class: "number",
      cell: (incident) => format.hours(incident.gpuHoursLost),
    },
  ];
}
