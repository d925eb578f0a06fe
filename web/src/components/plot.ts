// What the charts over time share: uPlot's life cycle, and axes in the theme's colours.
import "uplot/dist/uPlot.min.css";

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import * as format from "../i18n/format";
import { useStore } from "../state/store";
import { isDark } from "../state/theme";
import { useWidth } from "./use-width";

export interface Plot {
  data: uPlot.AlignedData;
  options: Omit<uPlot.Options, "width">;
}

export const TIME_AXIS_HEIGHT = 24;

/** A canvas cannot read a CSS variable. */
export const themeColour = (name: string) =>
  getComputedStyle(document.documentElement).getPropertyValue(name).trim();

const axis = () => ({
  stroke: themeColour("--muted"),
  font: "11px system-ui, sans-serif",
  ticks: { show: false },
});

function timeLabel(seconds: number, step: number): string {
  const midnight = new Date(seconds * 1000).toTimeString().startsWith("00:00");
  return format.time(seconds * 1000, midnight || step >= 86400 ? format.DAY : format.CLOCK);
}

export function timeAxis(): uPlot.Axis {
  return {
    ...axis(),
    size: TIME_AXIS_HEIGHT,
    space: 70,
    grid: { show: false },
    values: (_plot, splits, _axis, _space, step) => splits.map((each) => timeLabel(each, step)),
  };
}

export function valueAxis(textOf: (value: number) => string, overrides: uPlot.Axis): uPlot.Axis {
  return {
    ...axis(),
    size: 56,
    space: 22,
    grid: { stroke: themeColour("--line"), width: 1 },
    values: (_plot, splits) => splits.map((each) => textOf(each)),
    ...overrides,
  };
}

/** Draws into `canvas`, and again when the chart, the width or the theme changes. */
export function usePlot<Chart>(chart: Chart, plotOf: (chart: Chart) => Plot) {
  const canvas = useRef<HTMLDivElement>(null);
  const width = useWidth(canvas);
  const dark = useStore(isDark);
  const [hovered, setHovered] = useState<number | null>(null);

  useLayoutEffect(() => {
    if (!canvas.current || !width) return;
    const { data, options } = plotOf(chart);
    const hooks = { ...options.hooks, setCursor: [({ cursor }: uPlot) => setHovered(cursor.idx ?? null)] };
    const plot = new uPlot({ ...options, width, legend: { show: false }, hooks }, data, canvas.current);
    return () => plot.destroy();
  }, [chart, plotOf, width, dark]);

  return { canvas, hovered };
}
