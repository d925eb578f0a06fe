import { Facts } from "../../components/facts";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { sizeText, waitText } from "../words";
import type { Explanation } from "./types";

function size(job: Explanation): string | null {
  if (job.pods === 0) return null;
  const whole = t("explain.size", { size: sizeText(job), count: job.pods });
  return job.placedPods > 0 ? `${whole} · ${t("explain.placed", { count: job.placedPods })}` : whole;
}

function place({ position, queueLength }: Explanation): string | null {
  return position && queueLength ? t("queues.partOf", { part: position, count: queueLength }) : null;
}

function autoscaling({ startsAtLimit, newNodes }: Explanation): string | null {
  if (!startsAtLimit || newNodes.length === 0) return null;
  const nodes = newNodes.map(({ name, count }) => `${format.name(name)} × ${count}`).join(", ");
  return t("explain.startsAtLimit", { nodes });
}

function everFits({ canEverFit, reasonsAlone }: Explanation): string {
  if (canEverFit === null) return t("unknown");
  if (canEverFit) return t("explain.everYes");
  return [t("explain.everNo"), ...reasonsAlone.map((reason) => format.name(reason.message))].join(" ");
}

function recentWaits({
  recentWaits: { count, medianSeconds, p90Seconds, stillWaiting },
}: Explanation): string {
  const waits =
    count > 0
      ? t("explain.waits", { count, median: waitText(medianSeconds), p90: waitText(p90Seconds) })
      : t("explain.noWaits");
  return stillWaiting > 0 ? `${waits} ${t("explain.stillWaiting", { count: stillWaiting })}` : waits;
}

export function JobFacts({ explanation }: { explanation: Explanation }) {
  const { cluster, queue, blocker, waitSeconds, confidence } = explanation;
  // A link may outlive the wait, and then what is about waiting does not apply.
  const ifBlocked = (text: string) => (blocker ? text : null);
  return (
    <Facts
      facts={[
        [t("field.cluster"), format.name(cluster)],
        [t("queues.queue"), queue && format.name(queue)],
        [t("queues.size"), size(explanation)],
        [t("queues.waited"), blocker || waitSeconds ? waitText(waitSeconds) : null],
        [t("queues.place"), place(explanation)],
        [t("explain.autoscaling"), autoscaling(explanation)],
        [t("explain.ever"), ifBlocked(everFits(explanation))],
        [t("explain.recentWaits"), ifBlocked(recentWaits(explanation))],
        [t("forecast.confidence"), t(`confidence.${confidence}`)],
      ]}
    />
  );
}
