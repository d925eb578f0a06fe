import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { navigate } from "../../state/url";
import { useDraft } from "../../state/use-draft";
import { editHref, edits, isSameQuota } from "../route";

/** Empty until a quota is tried, so the real one beside it is never hidden. */
export function QuotaInput({ isWeight, ...quota }: { cluster: string; address: string; isWeight: boolean }) {
  const tried = edits().find((edit) => isSameQuota(edit, quota))?.amount ?? "";
  // An edit is one step of history, however many digits it takes.
  const [text, setText] = useDraft(tried, (amount) =>
    navigate(editHref({ ...quota, amount }), tried && amount ? "replace" : "push"),
  );
  return (
    <input
      type="number"
      min={isWeight ? 1 : 0}
      placeholder={isWeight ? t("queues.weight") : undefined}
      class={text ? "quota-input active" : "quota-input"}
      aria-label={t("queues.tryFor", { name: format.name(quota.address) })}
      value={text}
      onInput={(event) => setText(event.currentTarget.value)}
    />
  );
}
