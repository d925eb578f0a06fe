import type { Figure } from "../../api/result";
import { type Column, Table } from "../../components/table";
import { useFirst } from "../../components/use-first";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { USUAL_RESOURCE } from "../words";
import type { Bounds, Limit } from "./types";

const FIRST_LIMIT = 10;
const MIB = 2 ** 20;

function amountText(resource: string, amount: Figure | undefined): string {
  if (amount === undefined) return t("none");
  if (amount === null) return t("unknown");
  return /(memory|storage)$/.test(resource) ? format.gibibytes(amount / MIB) : format.number(amount, 3);
}

function Change({ limit, figure }: { limit: Limit; figure: keyof Bounds }) {
  const [before, after] = [limit.before, limit.after].map((side) =>
    amountText(limit.resource, side?.[figure]),
  );
  if (before === after) return <>{after}</>;
  return (
    <>
      <span class="muted">{before} →</span> <b>{after}</b>
    </>
  );
}

function LimitName({ limit: { kind, name, flavor, resource } }: { limit: Limit }) {
  const details = [flavor, !resource.endsWith(USUAL_RESOURCE) && resource].filter(Boolean).join(" ");
  return (
    <>
      {format.name(name)} {!kind.endsWith("Queue") && <span class="badge">{kind}</span>}{" "}
      {details && <span class="muted small">{format.name(details)}</span>}
    </>
  );
}

/** In a large cohort one edit moves every ceiling, so the quotas that were edited come first. */
function changedOf(limits: Limit[]): Limit[] {
  const isEdited = ({ before, after }: Limit) => Number(before?.nominal !== after?.nominal);
  return limits.filter((limit) => limit.changed).sort((a, b) => isEdited(b) - isEdited(a));
}

export function Limits({ limits }: { limits: Limit[] }) {
  const { shown, more } = useFirst(changedOf(limits), FIRST_LIMIT);
  const column = (title: string, figure: keyof Bounds): Column<Limit> => ({
    title,
    class: "number",
    cell: (limit) => <Change limit={limit} figure={figure} />,
  });
  const columns: Column<Limit>[] = [
    { title: t("queues.queue"), class: "limit-name", cell: (limit) => <LimitName limit={limit} /> },
    column(t("queues.nominal"), "nominal"),
    column(t("whatIf.guarantee"), "guarantee"),
    column(t("whatIf.ceiling"), "ceiling"),
    column(t("queues.used"), "used"),
  ];
  return (
    <>
      <h3>{t("whatIf.limits")}</h3>
      {shown.length > 0 ? (
        <Table label={t("whatIf.limits")} columns={columns} rows={shown} />
      ) : (
        <p class="muted">{t("whatIf.noChange")}</p>
      )}
      {more}
    </>
  );
}
