import "./actions.css";

import { useState } from "preact/hooks";
import type { Figure } from "../../api/result";
import { SeverityLabel } from "../../components/state";
import { useFirst } from "../../components/use-first";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { switchedOn, take } from "../route";
import type { Plan, TriedAction } from "../types";
import { confidenceText, labelled } from "../words";

const FIRST_LIMIT = 12;
const FEW = 5;

interface Props {
  actions: TriedAction[];
  plan: Plan;
}

function costText(cost: Figure, { currency }: Plan): string {
  if (cost === null) return t("switches.costUnknown");
  return cost === 0 ? t("switches.free") : t("switches.cost", { cost: format.money(cost, currency) });
}

export function ActionSwitches({ actions, plan }: Props) {
  const recommended = actions.filter((action) => action.recommended);
  const others = actions.filter((action) => !action.recommended);
  return (
    <section class="switches" aria-label={t("forecast.actions")}>
      <div class="section-head">
        <h2>{t("forecast.actions")}</h2>
        <span class="spacer" />
        {actions.length > 0 && (
          <>
            <button class="plain" onClick={() => take(actions, (action) => action.recommended)}>
              {t("switches.reset")}
            </button>
            <button class="plain" onClick={() => take(actions, () => false)}>
              {t("switches.allOff")}
            </button>
          </>
        )}
      </div>
      {actions.length > 0 && <Outcome actions={actions} plan={plan} />}
      {actions.length === 0 && (
        <p class="muted small">{t(plan.absorbs ? "forecast.noActions" : "switches.noneFound")}</p>
      )}
      {recommended.length > 0 && (
        <>
          <h3>
            {t("switches.recommended")}{" "}
            <span class="muted small">
              {costText(plan.costPerMonth, plan)} · {t(plan.absorbs ? "switches.absorbs" : "switches.short")}
            </span>
          </h3>
          <SwitchList listed={recommended} actions={actions} />
        </>
      )}
      {others.length > 0 && <OtherWays listed={others} actions={actions} />}
    </section>
  );
}

/** All from the answer, so that the count and the cost belong to the risk beside them. */
function Outcome({ actions, plan }: Props) {
  const taken = actions.filter((action) => action.taken);
  const cost = taken.reduce<Figure>(
    (sum, { costPerMonth }) => (sum === null || costPerMonth === null ? null : sum + costPerMonth),
    0,
  );
  return (
    <p class="outcome" role="status">
      <span>{t("switches.outcome", { on: taken.length, count: actions.length })}</span>
      <SeverityLabel severity={plan.riskWithActions} />
      {taken.some(({ type }) => type === "throttle") && <span class="watch">{t("switches.sheds")}</span>}
      <span class="spacer" />
      <b>{costText(cost, plan)}</b>
    </p>
  );
}

interface ListProps {
  listed: TriedAction[];
  actions: TriedAction[];
}

function OtherWays(props: ListProps) {
  const { actions, listed } = props;
  // Decided once, so that it does not close under the pointer when its last switch goes off.
  const [open] = useState(actions.length <= FEW || listed.some((action) => action.taken));
  return (
    <details open={open}>
      <summary>{t("switches.others", { count: listed.length })}</summary>
      <SwitchList {...props} />
    </details>
  );
}

function SwitchList({ listed, actions }: ListProps) {
  const { shown, more } = useFirst(listed, FIRST_LIMIT);
  const on = new Set(switchedOn(actions));
  const numberOf = (id: string) => actions.findIndex((action) => action.id === id) + 1;
  const details = ({ pool, absorbsGrowth, triedWith, costPerMonth, confidence }: TriedAction) => [
    absorbsGrowth !== null &&
      t(triedWith.length > 0 ? "switches.effectWith" : "switches.effect", {
        pool: format.name(pool),
        growth: format.growth(absorbsGrowth),
        others: triedWith.map((id) => `#${numberOf(id)}`).join(", "),
      }),
    // A known cost is in the description.
    costPerMonth === null && t("switches.costUnknown"),
    labelled(t("forecast.confidence"), confidenceText(confidence)),
  ];
  return (
    <>
      <ul>
        {shown.map((action) => (
          <li key={action.id}>
            <label>
              <input
                type="checkbox"
                role="switch"
                checked={on.has(action)}
                onChange={() => take(actions, (each) => on.has(each) !== (each === action))}
              />
              <span class="muted">#{numberOf(action.id)}</span>
              <span>
                {format.name(action.description)}
                <span class="below">{details(action).filter(Boolean).join(" · ")}</span>
              </span>
            </label>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}
