import { Link } from "../components/link";
import { Sentence } from "../components/sentence";
import { SeverityLabel } from "../components/state";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { itemHref } from "./links";
import type { Item, Related } from "./types";

const FIRST_RELATED = 3;
const TIES = { "same-subject": "status.also", relieved: "status.relieved", alike: "status.alike" } as const;

export function Items({ items, currency }: { items: Item[]; currency: string }) {
  return (
    <ol class="matters" aria-label={t("status.attention")}>
      {items.map((item) => (
        <Matter key={`${item.rule} ${item.subject}`} item={item} currency={currency} />
      ))}
    </ol>
  );
}

function Matter({ item, currency }: { item: Item; currency: string }) {
  const related = item.related.slice(0, FIRST_RELATED);
  const unlisted = item.relatedCount - related.length;
  return (
    <li data-state={item.severity}>
      <div class="matter-head">
        <SeverityLabel severity={item.severity} />
        <span class="muted">{t(`area.${item.area}`)}</span>
        <Link href={itemHref(item)}>{format.name(item.subject)}</Link>
        {item.costPerMonth !== null && (
          <strong class="matter-cost">
            {t("status.perMonth", { amount: format.money(item.costPerMonth, currency) })}
          </strong>
        )}
      </div>
      <p class="matter-message">
        <Sentence text={item.message} />
      </p>
      {related.map((each, i) => (
        <Line key={i} label={t(TIES[each.tie])} text={relatedText(each, item)} />
      ))}
      {unlisted > 0 && <p class="muted small">{t("status.moreRelated", { count: unlisted })}</p>}
      {(item.actions.length > 0 ? item.actions : [item.fix]).map((text) => (
        <Line key={text} label={t("result.fix")} text={text} />
      ))}
      <details class="small">
        <summary class="muted">{t("status.evidence")}</summary>
        <p>
          <Sentence text={item.evidence} />
        </p>
        <pre>{format.name(item.command)}</pre>
      </details>
    </li>
  );
}

function relatedText({ subject, message }: Related, item: Item): string {
  return subject === item.subject || message.includes(subject) ? message : `${subject}: ${message}`;
}

function Line({ label, text }: { label: string; text: string }) {
  return (
    <p class="muted small">
      <b>{label}</b> <Sentence text={text} />
    </p>
  );
}
