import { Kpi } from "../components/kpi";
import { t } from "../i18n";
import * as format from "../i18n/format";
import type { Queue, Quota } from "./types";
import { waitText } from "./words";

/** A queue has a row for each of its resources. */
const countOf = (rows: Queue[]) => new Set(rows.map((row) => `${row.cluster} ${row.name}`)).size;

/** For a figure that leaves out what was not read, or what the viewer may not see. */
const atLeast = (known: number, text: string) =>
  known > 0 ? t("waste.atLeast", { amount: text }) : t("unknown");

export function QueueKpis({ quota: { queues, waiting, othersWaiting, checks } }: { quota: Quota }) {
  // With no queue and no job, nothing tells an empty cluster from one that was not read.
  if (queues.length + waiting.length + othersWaiting === 0) return null;
  const leaves = queues.filter((queue) => queue.kind !== "Cohort" && queue.volcano?.leaf !== false);
  const borrowers = countOf(leaves.filter((queue) => queue.borrowed));
  const jobs = waiting.length + othersWaiting;
  const gpus = waiting.reduce((sum, job) => sum + job.gpus, 0);
  const longest = waiting.reduce((most, job) => Math.max(most, job.waitSeconds ?? 0), 0);
  const passed = checks.filter((check) => check.status === "passed").length;

  const allRead = queues.every((queue) => queue.used !== null);
  const allSeen = allRead && othersWaiting === 0;
  const allTimed = allSeen && waiting.every((job) => job.waitSeconds !== null);
  const count = (known: number, isWhole: boolean) =>
    isWhole ? format.number(known) : atLeast(known, format.number(known));
  const wait = allTimed ? waitText(longest) : atLeast(longest, waitText(longest));
  return (
    <ul class="kpis wide" aria-label={t("inventory.summary")}>
      <Kpi label={t("queues.count")} value={format.number(countOf(leaves))} />
      <Kpi label={t("queues.borrowing")} value={count(borrowers, allRead)} />
      <Kpi label={t("queues.waiting")} value={count(jobs, allRead)} />
      <Kpi label={t("queues.gpusWanted")} value={count(gpus, allSeen)} />
      <Kpi label={t("queues.longestWait")} value={allRead && jobs === 0 ? t("none") : wait} />
      <Kpi
        label={t("queues.checksPassed")}
        value={t("queues.partOf", { part: passed, count: checks.length })}
      />
    </ul>
  );
}
