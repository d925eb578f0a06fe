// The page's own state in the URL: the job that is explained, and the quotas that are tried.
import { hrefWith, listParam, param } from "../state/url";
import type { JobName } from "./types";

export interface JobAddress extends JobName {
  cluster: string;
}

/** `CLUSTER/NAMESPACE/KIND/NAME`, read from the right since a cluster's name may have slashes. */
export function openJob(): JobAddress | undefined {
  const [, cluster = "", namespace, workload] =
    /^(?:(.*)\/)?([^/]+)\/([^/]+\/[^/]+)$/.exec(param("job")) ?? [];
  return namespace && workload ? { cluster, namespace, workload } : undefined;
}

export function jobHref(job: JobAddress | null): string {
  return hrefWith({ job: job && `${job.cluster}/${job.namespace}/${job.workload}` });
}

/** A quota to try. In the URL it is `setQuota=ADDRESS=AMOUNT@CLUSTER`. */
export interface Edit {
  cluster: string;
  address: string;
  amount: string;
}

/** As `simulate --set-quota` takes it. A ResourceQuota has no flavor. */
export function addressOf(name: string, flavor: string | null, resource: string): string {
  return [name, flavor, resource].filter(Boolean).join(":");
}

export function edits(): Edit[] {
  return listParam("setQuota").map((text) => {
    const [, address = "", amount = "", cluster = ""] = /^([^=]*)=?([^@]*)@?(.*)$/.exec(text) ?? [];
    return { cluster, address, amount };
  });
}

/** A link may leave the cluster out, as the command line may. */
export const isSameQuota = (a: Omit<Edit, "amount">, b: Omit<Edit, "amount">) =>
  (!a.cluster || a.cluster === b.cluster) && a.address === b.address;

/** The page with these edits in place of its own, and no explanation over it. */
export function editsHref(list: Edit[]): string {
  const textOf = ({ address, amount, cluster }: Edit) => `${address}=${amount}${cluster && `@${cluster}`}`;
  return hrefWith({ setQuota: list.map(textOf), job: null });
}

/** An empty amount takes the edit back. */
export function editHref(edit: Edit): string {
  const others = edits().filter((other) => !isSameQuota(other, edit));
  return editsHref(edit.amount ? [...others, edit] : others);
}
