import type { Figure } from "../api/result";
import { t } from "../i18n";
import * as format from "../i18n/format";
import type { Charges } from "./types";

/** For a sum of which a part has no price or was not fetched. */
export function atLeast(known: Figure, currency: string): string {
  return known ? t("waste.atLeast", { amount: format.money(known, currency) }) : t("unknown");
}

export function costOf({ cost, pricedCost }: Charges, currency: string): string {
  return cost === null ? atLeast(pricedCost, currency) : format.money(cost, currency);
}
