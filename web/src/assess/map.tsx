import { Notice } from "../components/notice";
import { Segmented } from "../components/segmented";
import { Mark } from "../components/state";
import { useFirst } from "../components/use-first";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { choiceParam, setParams } from "../state/url";
import { type AssessedNode, type Assessment, type Grouping, GROUPINGS, type NodeGroup } from "./types";

const FIRST_GROUPS = 40;
const FIRST_NODES = 72;
const SERIES_COLOURS = 5;

function nodesBy(nodes: AssessedNode[], by: Grouping | undefined): Map<string | null, AssessedNode[]> {
  const groups = new Map<string | null, AssessedNode[]>();
  for (const node of nodes) {
    const place = by ? node[by] : null;
    if (!groups.get(place)?.push(node)) groups.set(place, [node]);
  }
  return groups;
}

/** A card for each rack, block, clique or pool. Within it, the nodes of one clique share a bracket. */
export function NodeMap({ assessment: { nodes, groups } }: { assessment: Assessment }) {
  const groupings = GROUPINGS.filter((each) => groups.some((group) => group.by === each));
  const by = choiceParam("by", groupings) ?? groupings[0];
  const { shown, more } = useFirst(
    groups.filter((group) => group.by === by),
    FIRST_GROUPS,
  );
  if (nodes.length === 0) {
    return <Notice tone="empty" message={t("map.empty")} remedy={t("map.emptyRemedy")} />;
  }
  const members = nodesBy(nodes, by);
  const cliques = groups.filter((group) => group.by === "clique").map((group) => group.name);
  const rest = members.get(null);
  return (
    <>
      <div class="row">
        {by && (
          <Segmented
            label={t("map.by")}
            choices={groupings}
            value={by}
            textOf={(each) => t(`grouping.${each}`)}
            onChoose={(each) => setParams({ by: each })}
          />
        )}
        <span class="spacer" />
        <span class="marked small">
          <Mark of="error" /> {t("map.out")}
        </span>
        <span class="marked small">
          <Mark of="watch" /> {t("map.skewed")}
        </span>
      </div>
      <div class="racks">
        {shown.map((group) => (
          <Card key={group.name} group={group} nodes={members.get(group.name) ?? []} cliques={cliques} />
        ))}
        {rest && <Card title={t(by ? "map.rest" : "map.all")} nodes={rest} cliques={cliques} />}
      </div>
      {more}
    </>
  );
}

interface CardProps {
  group?: NodeGroup;
  title?: string;
  nodes: AssessedNode[];
  cliques: string[];
}

function Card({ group, title = format.name(group?.name ?? ""), nodes, cliques }: CardProps) {
  const isAmiss = (node: AssessedNode) => Number(node.outOfService || node.skewed);
  // Where not all are drawn, those that need attention are.
  const ordered = nodes.length > FIRST_NODES ? [...nodes].sort((a, b) => isAmiss(b) - isAmiss(a)) : nodes;
  const { shown, more } = useFirst(ordered, FIRST_NODES);
  const unnamed = (group?.nodes ?? 0) - nodes.length;
  return (
    <section class="rack" aria-label={title}>
      <h2 class="clip" title={group?.path}>
        {title}
      </h2>
      <p class="muted small">
        {t("map.nodes", { count: group?.nodes ?? nodes.length })}
        {group?.gpus != null && ` · ${t("map.gpus", { count: group.gpus })}`}
      </p>
      {[...nodesBy(shown, "clique")].map(([clique, members]) => (
        <div
          key={clique}
          class={clique ? "clique" : undefined}
          style={clique ? { borderColor: `var(--s${cliques.indexOf(clique) % SERIES_COLOURS})` } : undefined}
        >
          {clique && group?.by !== "clique" && (
            <p class="clip muted small" title={clique}>
              {t("grouping.clique")} {format.name(clique)}
            </p>
          )}
          <ul>
            {members.map((node) => (
              <Tile key={node.name} node={node} />
            ))}
          </ul>
        </div>
      ))}
      {more}
      {unnamed > 0 && <p class="muted small">{t("map.unnamed", { count: unnamed })}</p>}
    </section>
  );
}

function Tile({ node }: { node: AssessedNode }) {
  const state = node.outOfService ? "error" : node.skewed ? "watch" : undefined;
  const troubles = [
    node.cordoned && t("map.cordoned"),
    node.outOfService && node.health,
    ...(node.skewed ? [node.driver, node.kernel] : []),
  ].filter(Boolean);
  return (
    <li
      data-state={state}
      title={[node.name, node.gpuModel, node.driver, node.kernel].filter(Boolean).join("\n")}
    >
      <div>
        {state && <Mark of={state} />}
        <span class="clip">{format.name(node.name)}</span>
        {node.gpus ? <span class="muted small">{t("map.gpus", { count: node.gpus })}</span> : null}
      </div>
      {troubles.length > 0 && <p class="small">{format.name(troubles.join(" · "))}</p>}
    </li>
  );
}
