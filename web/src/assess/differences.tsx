import { FlagCheckbox, flagParam } from "../components/flag-checkbox";
import { SeverityLabel } from "../components/state";
import { type Column, Table } from "../components/table";
import { useFirst } from "../components/use-first";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { Path } from "./path";
import type { Change, Diff } from "./types";

const FIRST_CHANGES = 25;
const NAMED_NODES = 3;
const LONGEST_VALUE = 160;

export function Differences({ diff: { inputs, summary, changes } }: { diff: Diff }) {
  const shown = changes.filter(
    (change) => flagParam("harmless") || change.harmless === null || change.harmless === "counter",
  );
  // The groups are in the order of their gravest differences.
  const groups = [...new Set(shown.map((change) => change.group))];
  return (
    <>
      <div class="row">
        <p class="spacer lead">
          <strong>
            {summary.meaningful > 0 ? t("diff.meaningful", { count: summary.meaningful }) : t("diff.alike")}
          </strong>{" "}
          <span class="muted">{t("diff.counts", { ...summary })}</span>
        </p>
        <FlagCheckbox name="harmless" label={t("diff.showHarmless")} />
        <FlagCheckbox name="counters" label={t("diff.showCounters", { count: summary.counters })} />
      </div>
      {inputs.length > 2 && (
        <p class="small">
          <span class="odd">{t("diff.odd")}</span>
        </p>
      )}
      {groups.map((group) => (
        <Group key={group} inputs={inputs} changes={shown.filter((change) => change.group === group)} />
      ))}
    </>
  );
}

function Group({ inputs, changes }: Pick<Diff, "inputs" | "changes">) {
  const { shown, more } = useFirst(changes, FIRST_CHANGES);
  const title = changes[0]?.groupTitle ?? "";
  const columns: Column<Change>[] = [
    {
      title: t("diff.severity"),
      class: "weight",
      cell: ({ harmless, severity }) =>
        harmless ? (
          <span class="muted">{t(`harmless.${harmless}`)}</span>
        ) : (
          <SeverityLabel severity={severity} />
        ),
    },
    { title: t("diff.what"), class: "what", cell: (change) => <Subject change={change} /> },
    ...inputs.map(({ name }, side) => ({
      title: format.name(name),
      cell: (change: Change) => <Value change={change} side={side} />,
    })),
  ];
  return (
    <section class="changes" style={{ "--sides": inputs.length }}>
      <h2>{title}</h2>
      <Table label={title} columns={columns} rows={shown} />
      {more}
    </section>
  );
}

function Subject({ change: { cluster, name, nodes } }: { change: Change }) {
  const others = nodes.length > NAMED_NODES ? `, +${nodes.length - NAMED_NODES}` : "";
  return (
    <>
      <Path path={cluster ? `${cluster}: ${name}` : name} />
      {nodes.length > 0 && (
        <div class="muted small">{format.name(nodes.slice(0, NAMED_NODES).join(", ") + others)}</div>
      )}
    </>
  );
}

function Value({ change, side }: { change: Change; side: number }) {
  const value = change.values[side] ?? null;
  const isUnknown = change.harmless === "unrecorded" || change.group === "summary";
  const whole = value?.replaceAll("\t", " ") || '""';
  const text =
    value === null ? (
      <span class="muted">{isUnknown ? t("unknown") : "–"}</span>
    ) : (
      format.name(whole.length > LONGEST_VALUE ? `${whole.slice(0, LONGEST_VALUE)}…` : whole)
    );
  if (change.oddOneOut !== side) return <span title={value ?? undefined}>{text}</span>;
  return (
    <span class="odd" title={value ?? undefined}>
      <span class="unseen">{t("diff.odd")}: </span>
      {text}
    </span>
  );
}
