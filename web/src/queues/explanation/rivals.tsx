// The jobs that go before a waiting one, and those that hold what it needs.
import { Link } from "../../components/link";
import { PercentMeter } from "../../components/meter";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { JobTable } from "../job-table";
import { jobHref } from "../route";
import { jobText, waitText } from "../words";
import type { Explanation, Rival } from "./types";

export function Ahead({ explanation: { ahead, othersAhead, cluster } }: { explanation: Explanation }) {
  return (
    <JobTable
      title={t("explain.ahead")}
      jobs={ahead}
      others={othersAhead}
      nameOf={(rival) => <Link href={jobHref({ ...rival, cluster })}>{jobText(rival)}</Link>}
      columns={[{ title: t("queues.waited"), class: "number", cell: (rival) => waitText(rival.waitSeconds) }]}
    />
  );
}

function HolderName({ holder }: { holder: Rival }) {
  const notes = [
    holder.idleSeconds !== null && t("explain.idleFor", { duration: format.duration(holder.idleSeconds) }),
    holder.borrows && t("explain.borrows"),
    holder.contact && format.name(holder.contact),
  ];
  return (
    <>
      {jobText(holder)}
      <div class="muted small">{notes.filter(Boolean).join(" · ")}</div>
    </>
  );
}

export function InTheWay({ explanation: { inTheWay, othersInTheWay } }: { explanation: Explanation }) {
  return (
    <JobTable
      title={t("explain.inTheWay")}
      jobs={inTheWay}
      others={othersInTheWay}
      nameOf={(holder) => <HolderName holder={holder} />}
      columns={[
        {
          title: t("field.utilization"),
          class: "number",
          cell: (holder) => <PercentMeter ratio={holder.utilization} />,
        },
      ]}
    />
  );
}
