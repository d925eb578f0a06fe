// The two sources of an explanation: the cluster's own words, and the simulation.
import { Sentences } from "../../components/findings";
import { Notice } from "../../components/notice";
import { useFirst } from "../../components/use-first";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import type { Explanation } from "./types";

const FIRST_LIMIT = 6;

export function ClusterSays({ explanation: { statements, blocker } }: { explanation: Explanation }) {
  const { shown, more } = useFirst(statements, FIRST_LIMIT);
  if (statements.length === 0 && !blocker) return null;
  return (
    <>
      <h3>{t("explain.clusterSays")}</h3>
      {statements.length === 0 && <p class="muted">{t("explain.clusterSilent")}</p>}
      <ul class="sentences">
        {shown.map(({ object, count, message, current, time }, i) => (
          <li key={i}>
            {format.name(message.replaceAll("\n", " "))}
            <div class="muted small">
              {format.name(object)}
              {count > 1 && ` (+${format.number(count - 1)})`}
              {time && ` · ${format.time(time)}`}
              {!current && ` · ${t("explain.past")}`}
            </div>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

export function SimulationSays({ explanation }: { explanation: Explanation }) {
  const { simulation, blocker, summary, disagreement } = explanation;
  const reasons = simulation.starts
    ? [t("explain.simulationStarts")]
    : simulation.reasons.map((reason) => reason.message);
  if (!blocker || reasons.length === 0) return null;
  return (
    <>
      <h3>{t("explain.simulationSays")}</h3>
      {reasons.every((reason) => reason === summary) ? (
        <p class="muted">{t("explain.simulationAgrees")}</p>
      ) : (
        <Sentences sentences={reasons} />
      )}
      {disagreement && <Notice tone="watch" message={t("explain.disagreement")} />}
    </>
  );
}
