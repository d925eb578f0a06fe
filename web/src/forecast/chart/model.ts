// A workload's history as series on one time axis, and the levels that are drawn across them.
import type { Figure } from "../../api/result";
import type { History } from "../types";

export interface Level {
  name: "grownPeak" | "capacityNow" | "limit" | "limitWithActions";
  value: number;
  /** The hopeful end, if it is a range. */
  upTo?: Figure;
}

export interface LoadModel {
  /** Unix seconds. */
  times: number[];
  measured: Figure[];
  expected: Figure[];
  upper: Figure[];
  /** The index of the last measured sample. */
  now: number;
  /** Highest first. */
  levels: Level[];
  top: number;
}

/** A limit further above the load than this would flatten it, and is left off the scale. */
const MOST_ROOM = 4;
const GAP_STEPS = 2.5;
const RECENT_SECONDS = 2 * 86400;

const secondsOf = (time: string) => Date.parse(time) / 1000;

/** Beside two weeks of history, a day's forecast would be too narrow to read. */
export function recentPast({ past, forecast }: History): History["past"] {
  const [now, end] = [past.at(-1), forecast.at(-1)].map((point) => point && secondsOf(point.time));
  if (!now || !end) return past;
  const start = now - Math.max(RECENT_SECONDS, end - now);
  return past.filter(({ time }) => secondsOf(time) >= start);
}

/** A null breaks the line, so that it does not bridge a time that was not measured. */
function withGaps(past: History["past"]): { time: number; value: Figure }[] {
  const samples = past.map(({ time, value }) => ({ time: secondsOf(time), value }));
  const steps = samples.map(({ time }, i) => (samples[i + 1]?.time ?? time) - time);
  const usual = [...steps].sort((a, b) => a - b)[steps.length >> 1] ?? 0;
  return samples.flatMap((sample, i) =>
    (steps[i] ?? 0) > GAP_STEPS * usual ? [sample, { time: sample.time + usual, value: null }] : [sample],
  );
}

function levelsOf(history: History, hasActions: boolean): Level[] {
  const { grownPeak, forecast } = history;
  // The band shows it, unless traffic from a lost cluster comes on top.
  const isInBand = forecast.some(({ upper }) => 1.01 * upper >= grownPeak);
  const levels: (Omit<Level, "value"> & { value: Figure })[] = [
    { name: "limitWithActions", value: hasActions ? history.limitWithActions : null },
    { name: "limit", value: history.limit, upTo: history.hopefulLimit },
    { name: "capacityNow", value: history.capacityNow },
    { name: "grownPeak", value: isInBand ? null : grownPeak },
  ];
  return levels.filter((level): level is Level => level.value !== null).sort((a, b) => b.value - a.value);
}

export function modelOf(history: History, hasActions: boolean): LoadModel {
  const past = withGaps(history.past);
  const { forecast } = history;
  const now = past.length - 1;
  // The forecast starts at the last sample, so that the lines join.
  const lead = past.map(({ value }, i) => (i === now && forecast.length > 0 ? value : null));
  const levels = levelsOf(history, hasActions);
  const load = past.reduce((most, { value }) => Math.max(most, value ?? 0), history.grownPeak);
  const onScale = levels
    .flatMap(({ value, upTo }) => [value, upTo ?? value])
    .filter((value) => load === 0 || value <= MOST_ROOM * load);
  return {
    times: [...past.map(({ time }) => time), ...forecast.map(({ time }) => secondsOf(time))],
    measured: [...past.map(({ value }) => value), ...forecast.map(() => null)],
    expected: [...lead, ...forecast.map(({ value }) => value)],
    upper: [...lead, ...forecast.map(({ upper }) => upper)],
    now,
    levels,
    top: 1.08 * Math.max(load, ...onScale) || 1,
  };
}
