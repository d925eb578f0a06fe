import { type Filters, withoutFilters } from "../components/filter-bar";
import { Link } from "../components/link";
import { Notice } from "../components/notice";
import { t } from "../i18n";
import { inventoryHref } from "./route";

export function NoGpus({ filters }: { filters: Filters }) {
  if (Object.values(filters).flat().length === 0) {
    return <Notice tone="empty" message={t("inventory.empty")} remedy={t("inventory.emptyRemedy")} />;
  }
  return (
    <Notice tone="empty" message={t("inventory.noMatch")}>
      <Link href={inventoryHref(withoutFilters(filters))}>{t("filter.clear")}</Link>
    </Notice>
  );
}
