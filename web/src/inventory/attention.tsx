import { totalOf } from "../api/result";
import { Findings } from "../components/findings";
import { Mark } from "../components/state";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { drawerHref } from "./route";
import type { Inventory } from "./types";

/** A finding about one GPU has the subject CLUSTER/NODE/gpuINDEX. */
function gpuHref(subject: string): string | undefined {
  const [, node, index] = /^(.+\/.+)\/gpu(\d+)$/.exec(subject) ?? [];
  return node && drawerHref(`${node}/${index}`);
}

/** The findings, folded into one line that gives the first. */
export function Attention({ inventory }: { inventory: Inventory }) {
  const [first] = inventory.findings;
  if (!first) return null;
  return (
    <details class="strip">
      <summary>
        <strong class="marked">
          <Mark of={first.severity} />
          {t("result.findingCount", { count: totalOf(inventory, "findings") })}
        </strong>
        <span class="clip muted">
          {format.name(first.subject)} · {format.name(first.message)}
        </span>
      </summary>
      <Findings result={inventory} hrefFor={gpuHref} />
    </details>
  );
}
