import type { Figure } from "../api/result";
import { Meter, PercentMeter } from "../components/meter";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { addressOf } from "./route";
import { useIsAlias } from "./tenants";
import type { Flavor, Queue, Share } from "./types";
import { QuotaInput } from "./what-if/quota-input";
import { USUAL_RESOURCE, waitText } from "./words";

/** For nothing, and for what does not apply. What is unknown is spelt out. */
const Dash = () => <span class="muted">–</span>;
const amount = (figure: Figure) => (figure === 0 ? <Dash /> : format.number(figure, 1));

/** A cohort may state no quota of its own. If a queue has its name, an edit would go to the queue. */
function canEdit(queue: Queue, share: Share, all: Queue[]): boolean {
  if (queue.volcano) return queue.volcano.plugin !== "none";
  if (queue.kind !== "Cohort") return true;
  const isNamesake = (other: Queue) =>
    other.kind === "ClusterQueue" && other.cluster === queue.cluster && other.name === queue.name;
  return !!share.ownNominal && !all.some(isNamesake);
}

/** Of Volcano's queues, the field that its plugin divides the cluster by. */
function addressToTry({ name, resource, volcano }: Queue, flavor?: Flavor): string {
  if (volcano?.plugin === "proportion") return `${name}:weight`;
  return addressOf(name, volcano ? "deserved" : (flavor?.name ?? null), resource);
}

/** A queue's line, and one for each flavor if it has several. */
export function QueueRows({ queue, all }: { queue: Queue; all: Queue[] }) {
  const isOthers = useIsAlias()(queue.name);
  const flavors = queue.flavors.length > 1 ? queue.flavors : [];
  const input = (flavor?: Flavor) =>
    !isOthers &&
    canEdit(queue, flavor ?? queue, all) && (
      <QuotaInput
        cluster={queue.cluster}
        address={addressToTry(queue, flavor)}
        isWeight={queue.volcano?.plugin === "proportion"}
      />
    );
  return (
    <>
      <tr>
        <th scope="row" style={{ "--depth": queue.depth }}>
          <QueueName queue={queue} isOthers={isOthers} />
        </th>
        <Nominal share={queue} />
        <td class="number">{flavors.length === 0 && input(queue.flavors[0])}</td>
        <Use share={queue} />
        <Demand queue={queue} />
      </tr>
      {flavors.map((flavor) => (
        <tr key={flavor.name} class="flavor-row">
          <th scope="row" style={{ "--depth": queue.depth + 1 }}>
            {format.name(flavor.name)} <span class="muted small">{t("queues.flavor")}</span>
          </th>
          <Nominal share={flavor} />
          <td class="number">{input(flavor)}</td>
          <Use share={flavor} />
          <td colSpan={4} />
        </tr>
      ))}
    </>
  );
}

function QueueName({ queue, isOthers }: { queue: Queue; isOthers: boolean }) {
  return (
    <>
      {queue.depth > 0 && <span class="branch" />}
      {format.name(queue.name)}{" "}
      {queue.parent && <span class="unseen">{t("queues.within", { name: format.name(queue.parent) })}</span>}{" "}
      {queue.kind !== "ClusterQueue" && !queue.volcano && <span class="badge">{queue.kind}</span>}{" "}
      <VolcanoSettings queue={queue} /> {isOthers && <span class="badge">{t("queues.otherTenant")}</span>}{" "}
      {queue.resource !== USUAL_RESOURCE && <span class="muted small">{format.name(queue.resource)}</span>}
    </>
  );
}

function VolcanoSettings({ queue: { volcano, weight } }: { queue: Queue }) {
  if (!volcano) return null;
  const settings = [
    weight !== null && t("queues.weightOf", { count: weight }),
    volcano.capability !== null && t("queues.atMost", { count: volcano.capability }),
  ].filter(Boolean);
  return (
    <>
      {volcano.state !== "Open" && <span class="badge">{volcano.state}</span>}{" "}
      <span class="muted small">{settings.join(", ")}</span>
    </>
  );
}

function Nominal({ share: { nominal, ownNominal } }: { share: Share }) {
  return (
    <td class="number">
      {!!ownNominal && nominal !== null && ownNominal < nominal && (
        <span class="muted small">({t("queues.own", { count: ownNominal })}) </span>
      )}
      {format.number(nominal)}
    </td>
  );
}

function Use({ share: { nominal, used, borrowed, lent } }: { share: Share }) {
  // Any use of no quota is all of it.
  const ratio = used && nominal === 0 ? 1 : format.ratio(used, nominal);
  return (
    <>
      <td class="number">
        <span class={ratio === null ? undefined : "percent-meter"}>
          <Meter ratio={ratio} />
          <span>{format.number(used)}</span>
        </span>
      </td>
      <td class="number">{amount(borrowed)}</td>
      <td class="number">{amount(lent)}</td>
    </>
  );
}

function Demand({ queue }: { queue: Queue }) {
  const { pending, pendingJobs, weight, fairShare, used, utilization, longestWaitSeconds } = queue;
  return (
    <>
      <td class="number">
        {!!pendingJobs && <span class="muted small">({t("queues.jobCount", { count: pendingJobs })}) </span>}
        {amount(pending)}
      </td>
      <td class="number">
        {weight === null || queue.volcano || fairShare === 0 ? <Dash /> : format.percent(fairShare)}
      </td>
      <td class="number">{used === 0 ? <Dash /> : <PercentMeter ratio={utilization} />}</td>
      <td class="number">{pendingJobs === 0 ? <Dash /> : waitText(longestWaitSeconds)}</td>
    </>
  );
}
