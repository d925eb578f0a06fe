import { useMemo } from "preact/hooks";
import type { Figure } from "../../api/result";
import { useResource } from "../../api/use-resource";
import { Loaded } from "../../components/loaded";
import { type Chart, TimeChart } from "../../components/time-chart";
import { WindowPicker } from "../../components/window-picker";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { navigate, param, type Params } from "../../state/url";
import { gpuName } from "../names";
import { inventoryHref } from "../route";
import type { Gpu, Inventory, Signal } from "../types";

const WINDOWS = ["1h", "6h", "24h", "7d"];
const MOST_GPUS = 64;
const GIB_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500].map((gib) => gib * 1024);

/** The charts of one GPU, or of a node with a line for each of its GPUs. */
export function History({ query }: { query: Params }) {
  const window = param("window") || "24h";
  const resource = useResource<Inventory>("inventory", { ...query, history: true, window, limit: MOST_GPUS });
  return (
    <>
      <WindowPicker
        choices={WINDOWS}
        value={window}
        onChoose={(each) => navigate(inventoryHref({ window: each }))}
      />
      <Loaded resource={resource}>{(inventory) => <Charts inventory={inventory} />}</Loaded>
    </>
  );
}

function Charts({ inventory }: { inventory: Inventory }) {
  const charts = useMemo(() => chartsOf(inventory.gpus), [inventory]);
  if (charts.length === 0) return <p class="muted">{t("history.none")}</p>;
  return (
    <div class="charts">
      {charts.map((chart) => (
        <TimeChart key={chart.title} chart={chart} />
      ))}
    </div>
  );
}

/** Leaves out the signals that were never measured. */
function chartsOf(gpus: Gpu[]): Chart[] {
  const times = gpus.find((gpu) => gpu.history?.times.length)?.history?.times ?? [];
  const single = gpus.length === 1;
  const lines = (signal: Signal, label = "") =>
    gpus.map((gpu) => ({
      label: single ? label : gpuName(gpu),
      values: times.map((_, i) => gpu.history?.[signal][i] ?? null),
    }));
  const most = (figureOf: (gpu: Gpu) => Figure) => Math.max(...gpus.map((gpu) => figureOf(gpu) ?? 0));
  const charts: Omit<Chart, "times">[] = [
    {
      title: t("field.utilization"),
      lines: [
        ...lines("utilization", t("history.mean")),
        ...(single ? lines("peakUtilization", t("history.peak")) : []),
      ],
      textOf: format.percent,
      ceiling: 1,
    },
    {
      title: t("field.memory"),
      lines: lines("memoryUsedMiB"),
      textOf: format.gibibytes,
      ceiling: most((gpu) => gpu.memoryTotalMiB),
      steps: GIB_STEPS,
    },
    {
      title: t("field.power"),
      lines: lines("powerWatts"),
      textOf: format.watts,
      ceiling: most((gpu) => gpu.powerLimitWatts) || 100,
    },
    { title: t("field.temperature"), lines: lines("temperatureC"), textOf: format.celsius, ceiling: 100 },
  ];
  return charts
    .filter((chart) => chart.lines.some((line) => line.values.some((value) => value !== null)))
    .map((chart) => ({ ...chart, times }));
}
