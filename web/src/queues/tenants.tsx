// A viewer who is limited to some namespaces gets the rest under aliases, which the page shows as counts.
import { server } from "../api/meta";
import { t } from "../i18n";
import { useStore } from "../state/store";

/** Tells whether the name of a namespace or a queue stands for another tenant's. */
export function useIsAlias(): (name: string) => boolean {
  const own = useStore(server).meta?.namespaces;
  return (name) => !!own && name.startsWith("other-") && !own.includes(name.split("/")[0] ?? "");
}

export function OthersJobs({ count }: { count: number }) {
  return count > 0 ? <p class="others muted">{t("queues.others", { count })}</p> : null;
}

const ALIASED_JOBS = /other-[0-9a-f]{8}\/\w+\/[0-9a-f]{12}(?:, other-[0-9a-f]{8}\/\w+\/[0-9a-f]{12})*/g;

/** A sentence from the server, with each run of other tenants' jobs as their count. */
export function countingOthers(text: string): string {
  return text.replace(ALIASED_JOBS, (jobs) =>
    t("queues.othersInSentence", { count: jobs.split(",").length }),
  );
}
