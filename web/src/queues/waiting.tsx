import { Link } from "../components/link";
import { Sentence } from "../components/sentence";
import { type Column, Table } from "../components/table";
import { useFirst } from "../components/use-first";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { jobHref } from "./route";
import { jobsMatching } from "./search";
import { OthersJobs } from "./tenants";
import type { Quota, Standing } from "./types";
import { BlockerLabel, jobText, sizeText, waitText } from "./words";

const FIRST_LIMIT = 25;

function columns(): Column<Standing>[] {
  return [
    {
      title: t("field.workload"),
      class: "wrap",
      cell: (job) => <Link href={jobHref(job)}>{jobText(job)}</Link>,
    },
    { title: t("field.cluster"), cell: (job) => format.name(job.cluster) },
    { title: t("queues.queue"), cell: (job) => job.queue && format.name(job.queue) },
    { title: t("queues.place"), class: "number", cell: (job) => job.position && format.number(job.position) },
    { title: t("queues.size"), class: "number", cell: sizeText },
    { title: t("queues.waited"), class: "number", cell: (job) => waitText(job.waitSeconds) },
    {
      title: t("waste.why"),
      class: "wrap why",
      cell: (job) => (
        <>
          <BlockerLabel blocker={job.blocker} /> <Sentence text={job.summary} />
        </>
      ),
    },
  ];
}

export function WaitingJobs({ quota: { waiting, othersWaiting }, search }: { quota: Quota; search: string }) {
  const { shown, more } = useFirst(jobsMatching(waiting, search), FIRST_LIMIT);
  return (
    <section aria-label={t("queues.waiting")}>
      <h2>{t("queues.waiting")}</h2>
      {waiting.length + othersWaiting === 0 && <p class="muted">{t("queues.noWaiting")}</p>}
      {waiting.length > 0 && shown.length === 0 && <p class="muted">{t("queues.noMatch")}</p>}
      {shown.length > 0 && <Table label={t("queues.waiting")} columns={columns()} rows={shown} />}
      {more}
      <OthersJobs count={othersWaiting} />
    </section>
  );
}
