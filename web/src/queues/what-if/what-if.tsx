// What the quotas that are tried would do.
import { useEffect, useRef } from "preact/hooks";
import { t } from "../../i18n";
import { listParam, navigate } from "../../state/url";
import { edits, editsHref } from "../route";
import { TREE_ID } from "../tree";
import { Effect } from "./effect";

// The button is about to go, and the keyboard should not go back to the top with it.
function reset() {
  document.getElementById(TREE_ID)?.focus();
  navigate(editsHref([]));
}

export function WhatIf() {
  const all = edits();
  const section = useRef<HTMLElement>(null);

  // A link that sets quotas leads here. Whoever is typing one stays in its field.
  const tried = listParam("setQuota").join();
  useEffect(() => {
    if (!(document.activeElement instanceof HTMLInputElement)) section.current?.focus();
  }, [tried]);

  if (all.length === 0) return null;
  return (
    <section ref={section} class="what-if" aria-label={t("whatIf.title")} tabIndex={-1}>
      <div class="section-head">
        <h2>{t("whatIf.title")}</h2>
        <p class="muted small">{t("whatIf.onlySimulated")}</p>
        <span class="spacer" />
        <button onClick={reset}>{t("whatIf.reset")}</button>
      </div>
      {[...new Set(all.map((edit) => edit.cluster))].sort().map((cluster) => (
        <Effect key={cluster} cluster={cluster} edits={all.filter((edit) => edit.cluster === cluster)} />
      ))}
    </section>
  );
}
