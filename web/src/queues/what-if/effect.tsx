import { useResource } from "../../api/use-resource";
import { Export } from "../../components/export";
import { Assumptions, Caveats } from "../../components/findings";
import { Loaded } from "../../components/loaded";
import { SeverityLabel } from "../../components/state";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { FirstFindings } from "../first-findings";
import { JobTable } from "../job-table";
import type { Edit } from "../route";
import { useIsAlias } from "../tenants";
import { jobText } from "../words";
import { Limits } from "./limits";
import type { Evicted, Simulation } from "./types";

/** A simulation is of one cluster. */
export function Effect({ cluster, edits }: { cluster: string; edits: Edit[] }) {
  const params = { cluster, setQuota: edits.map(({ address, amount }) => `${address}=${amount}`) };
  const resource = useResource<Simulation>("simulate", params);
  return (
    <Loaded resource={resource}>
      {(simulation) => (
        <div class="effect">
          <Verdict simulation={simulation} />
          <Caveats result={simulation} />
          <div class="columns">
            <div>
              <Limits limits={simulation.queues} />
              {simulation.findings.length > 0 && (
                <>
                  <h3>{t("result.findings")}</h3>
                  <FirstFindings result={simulation} />
                </>
              )}
            </div>
            <div>
              <JobTable title={t("whatIf.started")} jobs={simulation.started} />
              <EvictedJobs jobs={simulation.preempted} />
            </div>
          </div>
          <div class="effect-foot">
            <Assumptions result={simulation} />
            <Export command="simulate" params={params} />
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Verdict({ simulation }: { simulation: Simulation }) {
  const { cluster, verdict, confidence, changes, started, preempted, total } = simulation;
  const starts = started.length > 0 ? t("whatIf.starts", { count: started.length }) : t("whatIf.noneStarts");
  const evicts =
    preempted.length > 0
      ? t("whatIf.evicts", { count: preempted.length, hours: format.hours(total.lostGpuHours) })
      : t("whatIf.noneEvicted");
  return (
    <div class="conclusion" data-state={verdict} role="status">
      <div>
        <span class="kpi-label">{t("whatIf.verdict")}</span> <SeverityLabel severity={verdict} />
      </div>
      <p>
        <strong>
          {starts} {evicts}
        </strong>
        <br />
        <span class="muted small">
          {format.name(cluster)} · {format.name(changes.join(" "))} ·{" "}
          {t("filter.tag", { field: t("forecast.confidence"), value: t(`confidence.${confidence}`) })}
        </span>
      </p>
    </div>
  );
}

function EvictedJobs({ jobs }: { jobs: Evicted[] }) {
  const isAlias = useIsAlias();
  return (
    <JobTable
      title={t("whatIf.evicted")}
      jobs={jobs}
      columns={[
        { title: t("health.hoursLost"), class: "number", cell: (job) => format.hours(job.lostGpuHours) },
        {
          title: t("whatIf.evictedBy"),
          class: "wrap",
          cell: ({ by }) => by && (isAlias(by.namespace) ? t("queues.otherTenant") : jobText(by)),
        },
      ]}
    />
  );
}
