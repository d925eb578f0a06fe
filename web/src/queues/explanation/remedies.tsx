import { Link } from "../../components/link";
import { Sentence } from "../../components/sentence";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { addressOf, editsHref } from "../route";
import type { Explanation, Remedy } from "./types";

/** A ResourceQuota's key for GPUs is `requests.RESOURCE`, and its line in the tree has the resource alone. */
const resourceOf = (key: string) => key.replace(/^requests\.(?=.*\/)/, "");

/** Other edits go, since the remedy was tried without them. */
function tryHref({ quotas }: Remedy, cluster: string): string {
  return editsHref(
    quotas.map(({ name, flavor, resource, amount }) => ({
      cluster,
      address: addressOf(name, flavor, resourceOf(resource)),
      amount: String(amount),
    })),
  );
}

export function Remedies({ explanation: { remedies, blocker, cluster } }: { explanation: Explanation }) {
  if (remedies.length === 0) return blocker && <p class="muted">{t("explain.noRemedy")}</p>;
  return (
    <>
      <h3>{t("explain.remedies")}</h3>
      <ol class="sentences">
        {remedies.map((remedy, i) => (
          <li key={i}>
            <Sentence text={remedy.description} />{" "}
            {remedy.type === "more-quota" ? (
              <Link href={tryHref(remedy, cluster)}>{t("explain.tryIt")}</Link>
            ) : (
              remedy.command && <code>{format.name(remedy.command)}</code>
            )}
          </li>
        ))}
      </ol>
      <p class="muted small">{t("explain.remediesKey")}</p>
    </>
  );
}
