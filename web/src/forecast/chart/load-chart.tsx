import "./chart.css";

import { useMemo, useState } from "preact/hooks";
import { usePlot } from "../../components/plot";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import type { History } from "../types";
import { amount, range } from "../words";
import { AREA_OPACITY, HEIGHT, offsetOf, type Pen, PENS, plotOf } from "./draw";
import { type LoadModel, modelOf, recentPast } from "./model";

const LABEL_HEIGHT = 18;

function Swatch({ pen, line = true, area }: { pen: Pen; line?: boolean; area?: boolean }) {
  return (
    <svg width="18" height="10" aria-hidden="true" style={{ color: `var(${pen.colour})` }}>
      {area && <rect width="18" height={line ? 5 : 10} fill="currentcolor" opacity={1.5 * AREA_OPACITY} />}
      {line && (
        <path d="M0 5h18" stroke="currentcolor" stroke-width="2" stroke-dasharray={pen.dash.join(" ")} />
      )}
    </svg>
  );
}

/** Each label is at its line's height, or just below the one before it. */
function LevelLabels({ model }: { model: LoadModel }) {
  let next = 0;
  return (
    <ul class="levels">
      {model.levels.map(({ name, value, upTo = null }) => {
        const gap = Math.max(0, offsetOf(value, model) - LABEL_HEIGHT / 2 - next);
        next += gap + LABEL_HEIGHT;
        return (
          <li key={name} class="marked" style={{ "--gap": `${gap}px`, height: LABEL_HEIGHT }}>
            <Swatch pen={PENS[name]} area={(upTo ?? 0) > value} />
            <span class="muted">{t(`level.${name}`)}</span> <b>{range(value, upTo)}</b>
            {value > model.top && <span title={t("chart.offScale")}>↑</span>}
          </li>
        );
      })}
    </ul>
  );
}

/** The values under the pointer, else the latest that was measured. */
function Readout({ model, at }: { model: LoadModel; at: number }) {
  const isAhead = at > model.now;
  return (
    <div class="row readout">
      <span class="marked">
        <Swatch pen={PENS.measured} />
        <span class="muted">{t("chart.measured")}</span> {!isAhead && amount(model.measured[at] ?? null)}
      </span>
      {model.now < model.times.length - 1 && (
        <>
          <span class="marked">
            <Swatch pen={PENS.expected} />
            <span class="muted">{t("chart.expected")}</span> {isAhead && amount(model.expected[at] ?? null)}
          </span>
          <span class="marked">
            <Swatch pen={PENS.expected} line={false} area />
            <span class="muted">{t("chart.band")}</span> {isAhead && amount(model.upper[at] ?? null)}
          </span>
        </>
      )}
      <span class="muted">{format.time((model.times[at] ?? 0) * 1000, format.DAY_AND_CLOCK)}</span>
    </div>
  );
}

export function LoadChart({ history, hasActions }: { history: History; hasActions: boolean }) {
  const [showsAll, setShowsAll] = useState(false);
  const recent = useMemo(() => recentPast(history), [history]);
  const past = showsAll ? history.past : recent;
  const model = useMemo(() => modelOf({ ...history, past }, hasActions), [history, past, hasActions]);
  const { canvas, hovered } = usePlot(model, plotOf);
  const title = t(`load.${history.unit}`);
  const extreme = (pick: (a: number, b: number) => number) =>
    amount(past.map(({ value }) => value).reduce((a, b) => pick(a, b)));
  return (
    <figure class="load-chart">
      <figcaption class="row">
        {title}
        {recent.length < history.past.length && (
          <label class="checkbox">
            <input type="checkbox" checked={showsAll} onChange={() => setShowsAll(!showsAll)} />
            {t("chart.all")}
          </label>
        )}
      </figcaption>
      <div
        ref={canvas}
        style={{ height: HEIGHT }}
        role="img"
        aria-label={t("history.range", { title, low: extreme(Math.min), high: extreme(Math.max) })}
      />
      <LevelLabels model={model} />
      <Readout model={model} at={hovered !== null && hovered < model.times.length ? hovered : model.now} />
    </figure>
  );
}
