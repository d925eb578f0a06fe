import type uPlot from "uplot";
import { type Plot, themeColour, TIME_AXIS_HEIGHT, timeAxis, valueAxis } from "../../components/plot";
import { amount } from "../words";
import type { LoadModel } from "./model";

export const HEIGHT = 280;
const TOP_PADDING = 10;
export const AREA_OPACITY = 0.2;

export interface Pen {
  colour: string;
  dash: number[];
}

/** Each has a dash of its own or a place of its own, so that colour is never the only sign. */
export const PENS = {
  measured: { colour: "--s0", dash: [] },
  expected: { colour: "--s3", dash: [4, 2] },
  grownPeak: { colour: "--s3", dash: [4, 2] },
  capacityNow: { colour: "--muted", dash: [2, 3] },
  limit: { colour: "--error", dash: [] },
  limitWithActions: { colour: "--good", dash: [8, 4] },
} satisfies Record<string, Pen>;

/** In CSS pixels from the top of the chart. What is off the scale is at its edge. */
export function offsetOf(value: number, { top }: LoadModel): number {
  return TOP_PADDING + (HEIGHT - TOP_PADDING - TIME_AXIS_HEIGHT) * Math.max(0, 1 - value / top);
}

function areaColour({ colour }: Pen, opacity = AREA_OPACITY): string {
  return `color-mix(in srgb, ${themeColour(colour)} ${100 * opacity}%, transparent)`;
}

function stroke({ ctx }: uPlot, pen: Pen, from: [number, number], to: [number, number]): void {
  ctx.strokeStyle = themeColour(pen.colour);
  ctx.lineWidth = 1.5 * devicePixelRatio;
  ctx.setLineDash(pen.dash.map((length) => length * devicePixelRatio));
  ctx.beginPath();
  ctx.moveTo(...from);
  ctx.lineTo(...to);
  ctx.stroke();
}

function drawLevels(plot: uPlot, { levels, top, times, now }: LoadModel): void {
  const { ctx, bbox } = plot;
  const yOf = (value: number) => plot.valToPos(Math.min(value, top), "y", true);
  ctx.save();
  if (now < times.length - 1) {
    const x = plot.valToPos(times[now] ?? 0, "x", true);
    stroke(plot, { colour: "--unknown", dash: [] }, [x, bbox.top], [x, bbox.top + bbox.height]);
  }
  // Solid lines first, so that a dashed one at the same height still shows.
  const visible = levels.filter(({ value }) => value <= top);
  visible.sort((a, b) => PENS[a.name].dash.length - PENS[b.name].dash.length);
  for (const { name, value, upTo } of visible) {
    ctx.fillStyle = areaColour(PENS[name]);
    if (upTo) ctx.fillRect(bbox.left, yOf(upTo), bbox.width, yOf(value) - yOf(upTo));
    stroke(plot, PENS[name], [bbox.left, yOf(value)], [bbox.left + bbox.width, yOf(value)]);
  }
  ctx.restore();
}

function seriesOf({ colour, dash }: Pen, width: number): uPlot.Series {
  return { stroke: themeColour(colour), dash, width, points: { show: false } };
}

/** The bound's peak is what the verdict rests on, and can be a single step wide. */
function peakDot({ upper, now }: LoadModel): uPlot.Series.Points {
  const ahead = upper.slice(now + 1).map((value) => value ?? 0);
  const filter = ahead.length > 0 ? [now + 1 + ahead.indexOf(Math.max(...ahead))] : [];
  return { show: ahead.length > 0, filter, size: 7, fill: themeColour(PENS.expected.colour) };
}

export function plotOf(model: LoadModel): Plot {
  return {
    data: [model.times, model.measured, model.expected, model.upper],
    options: {
      height: HEIGHT,
      padding: [TOP_PADDING, 8, 0, 0],
      cursor: { y: false, drag: { x: false } },
      scales: { y: { range: [0, model.top] } },
      axes: [timeAxis(), valueAxis(amount, { size: 48, space: 36 })],
      series: [
        {},
        seriesOf(PENS.measured, 1.5),
        seriesOf(PENS.expected, 1.25),
        { ...seriesOf({ ...PENS.expected, dash: [] }, 0.75), points: peakDot(model) },
      ],
      bands: [{ series: [3, 2], fill: areaColour(PENS.expected, 2 * AREA_OPACITY) }],
      hooks: { drawAxes: [(plot) => drawLevels(plot, model)] },
    },
  };
}
