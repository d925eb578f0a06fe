import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { More } from "../components/table";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { type Action, URGENCIES } from "./types";

const FIRST_LIMIT = 12;

export function Actions({ actions }: { actions: Action[] }) {
  const [limit, setLimit] = useState(FIRST_LIMIT);
  const shown = URGENCIES.flatMap((urgency) => actions.filter((action) => action.urgency === urgency)).slice(
    0,
    limit,
  );
  return (
    <section aria-label={t("forecast.actions")}>
      <h2>{t("forecast.actions")}</h2>
      <p class="muted small">{t(actions.length > 0 ? "forecast.actionsKey" : "forecast.noActions")}</p>
      {[...new Set(shown.map((action) => action.urgency))].map((urgency) => (
        <Fragment key={urgency}>
          <h3>{t(`urgency.${urgency}`)}</h3>
          <ul class="items">
            {shown.map((action, i) => action.urgency === urgency && <ActionItem key={i} action={action} />)}
          </ul>
        </Fragment>
      ))}
      <More shown={shown.length} total={actions.length} onMore={() => setLimit(2 * limit)} />
    </section>
  );
}

function ActionItem({ action }: { action: Action }) {
  const confidence = t("filter.tag", {
    field: t("forecast.confidence"),
    value: t(`confidence.${action.confidence}`),
  });
  return (
    <li>
      <span>
        <span class="badge">{t(`action.${action.type}`)}</span>
      </span>
      <div>
        <p>{format.name(action.description)}</p>
        <p class="muted small">
          {action.absorbsGrowth !== null &&
            `${t("forecast.absorbs", { growth: format.growth(action.absorbsGrowth) })} · `}
          {confidence}
        </p>
      </div>
    </li>
  );
}
