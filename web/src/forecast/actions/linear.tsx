import { Fragment } from "preact";
import { useFirst } from "../../components/use-first";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { type Action, URGENCIES } from "../types";
import { confidenceText, labelled } from "../words";

const FIRST_LIMIT = 12;

/** The linear method's actions are alternatives, and cannot be taken together. */
export function LinearActions({ title, actions }: { title: string; actions: Action[] }) {
  const sorted = URGENCIES.flatMap((urgency) => actions.filter((action) => action.urgency === urgency));
  const { shown, more } = useFirst(sorted, FIRST_LIMIT);
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <p class="muted small">{t(actions.length > 0 ? "forecast.actionsKey" : "forecast.noActions")}</p>
      {[...new Set(shown.map((action) => action.urgency))].map((urgency) => (
        <Fragment key={urgency}>
          <h3>{t(`urgency.${urgency}`)}</h3>
          <ul class="items">
            {shown.map((action, i) => action.urgency === urgency && <ActionItem key={i} action={action} />)}
          </ul>
        </Fragment>
      ))}
      {more}
    </section>
  );
}

function ActionItem({ action }: { action: Action }) {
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
          {labelled(t("forecast.confidence"), confidenceText(action.confidence))}
        </p>
      </div>
    </li>
  );
}
