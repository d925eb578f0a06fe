import type { Figure } from "../api/result";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { type Plot, themeColour, timeAxis, usePlot, valueAxis } from "./plot";

export interface Line {
  label: string;
  values: Figure[];
}

export interface Chart {
  title: string;
  /** Unix seconds. */
  times: number[];
  lines: Line[];
  textOf: (value: Figure) => string;
  /** The axis reaches at least this, so that a quiet line looks quiet. */
  ceiling: Figure;
  /** Steps of the axis that are round in the unit that is shown. */
  steps?: number[];
}

const HEIGHT = 124;
const COLOURS = 5;
const DASHES = [[], [4, 3], [1, 3]];
const colourOf = (line: number) => `--s${line % COLOURS}`;
const dashOf = (line: number) => DASHES[line % DASHES.length] ?? [];

function topOf({ ceiling }: Chart, highest: Figure): number {
  return ceiling && (highest ?? 0) <= ceiling ? ceiling : 1.15 * (highest || 1);
}

function plotOf(chart: Chart): Plot {
  return {
    data: [chart.times, ...chart.lines.map((line) => line.values)],
    options: {
      height: HEIGHT,
      padding: [8, 16, 0, 0],
      cursor: { y: false, drag: { x: false }, sync: { key: "history" } },
      scales: { y: { range: (_plot, _low, high) => [0, topOf(chart, high)] } },
      axes: [timeAxis(), valueAxis(chart.textOf, { ...(chart.steps && { incrs: chart.steps }) })],
      series: [
        {},
        ...chart.lines.map((_, i) => ({ stroke: themeColour(colourOf(i)), dash: dashOf(i), width: 1.5 })),
      ],
    },
  };
}

/** The legend gives the values under the pointer, else the latest. Keep `chart` stable between draws. */
export function TimeChart({ chart }: { chart: Chart }) {
  const { canvas, hovered } = usePlot(chart, plotOf);
  const at = hovered ?? chart.times.length - 1;
  const known = chart.lines.flatMap((line) => line.values).filter((value) => value !== null);
  const extreme = (pick: (a: number, b: number) => number) =>
    chart.textOf(known.length > 0 ? known.reduce((a, b) => pick(a, b)) : null);
  return (
    <figure class="time-chart">
      <figcaption>
        <b>{chart.title}</b>
        <span class="muted">{format.time((chart.times[at] ?? 0) * 1000, format.DAY_AND_CLOCK)}</span>
      </figcaption>
      <div
        ref={canvas}
        style={{ height: HEIGHT }}
        role="img"
        aria-label={t("history.range", {
          title: chart.title,
          low: extreme(Math.min),
          high: extreme(Math.max),
        })}
      />
      <div class="time-legend">
        {chart.lines.map((line, i) => (
          <span key={i} class="marked">
            <svg width="14" height="2" aria-hidden="true" style={{ stroke: `var(${colourOf(i)})` }}>
              <path d="M0 1h14" stroke-width="2" stroke-dasharray={dashOf(i).join(" ")} />
            </svg>
            <span class="muted">{line.label}</span> {chart.textOf(line.values[at] ?? null)}
          </span>
        ))}
      </div>
    </figure>
  );
}
