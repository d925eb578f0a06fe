import { Link } from "../components/link";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { hrefTo } from "../state/url";
import type { Account } from "./types";

/** Leads to the GPUs that the workload holds now. */
export function WorkloadLink({
  cluster,
  namespace,
  workload,
}: Pick<Account, "cluster" | "namespace" | "workload">) {
  return (
    <Link href={hrefTo("inventory", { view: "list", cluster, namespace, search: workload })}>
      {format.name(`${namespace ?? t("unknown")}/${workload ?? t("unknown")}`)}
    </Link>
  );
}
