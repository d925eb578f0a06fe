// Each cluster's cohorts, queues and ResourceQuotas, as one table so that the figures line up.
import { Notice } from "../components/notice";
import { useFirst } from "../components/use-first";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { queuesMatching } from "./search";
import { QueueRows } from "./tree-rows";
import type { Quota } from "./types";

const FIRST_LIMIT = 100;
const FIGURES = [
  "queues.nominal",
  "queues.try",
  "queues.used",
  "queues.borrowed",
  "queues.lent",
  "queues.pending",
  "queues.fairShare",
  "field.utilization",
  "queues.longestWait",
] as const;

export const TREE_ID = "queue-tree";

export function QueueTree({ quota, search }: { quota: Quota; search: string }) {
  const { shown, more } = useFirst(queuesMatching(quota.queues, search), FIRST_LIMIT);
  if (quota.queues.length === 0) {
    return <Notice tone="empty" message={t("queues.empty")} remedy={t("queues.emptyRemedy")} />;
  }
  return (
    <section>
      <div class="section-head">
        <h2>{t("queues.tree")}</h2>
        <p class="muted small">{t("queues.treeKey")}</p>
      </div>
      <div id={TREE_ID} class="table queue-tree" role="group" aria-label={t("queues.tree")} tabIndex={0}>
        <table aria-label={t("queues.tree")}>
          <thead>
            <tr>
              <th scope="col">{t("queues.queue")}</th>
              {FIGURES.map((title) => (
                <th key={title} class="number" scope="col">
                  {t(title)}
                </th>
              ))}
            </tr>
          </thead>
          {[...new Set(shown.map((queue) => queue.cluster))].map((cluster) => (
            <tbody key={cluster}>
              <tr class="cluster-row">
                <th scope="rowgroup" colSpan={FIGURES.length + 1}>
                  <span>{format.name(cluster)}</span>
                </th>
              </tr>
              {shown
                .filter((queue) => queue.cluster === cluster)
                .map((queue) => (
                  <QueueRows
                    key={`${queue.kind} ${queue.name} ${queue.resource}`}
                    queue={queue}
                    all={quota.queues}
                  />
                ))}
            </tbody>
          ))}
        </table>
      </div>
      {shown.length === 0 && <p class="muted">{t("queues.noMatch")}</p>}
      {more}
      <p class="muted small">{t("queues.figuresKey", { window: format.duration(quota.windowSeconds) })}</p>
      {quota.queues.some((queue) => queue.volcano) && <p class="muted small">{t("queues.volcanoKey")}</p>}
    </section>
  );
}
