// Figures as the reader's language writes them. A null is always "unknown", never 0.
import type { Figure } from "../api/result";
import { LANGUAGES, language, t } from ".";

const locale = () => LANGUAGES[language()].tag;

// Making a formatter costs far more than using one, and a view formats hundreds of figures a frame.
const formatters = new Map<string, Intl.NumberFormat>();

function format(value: Figure, options: Intl.NumberFormatOptions): string {
  if (value === null) return t("unknown");
  const key = locale() + JSON.stringify(options);
  const formatter = formatters.get(key) ?? new Intl.NumberFormat(locale(), options);
  formatters.set(key, formatter);
  return formatter.format(value);
}

export const number = (value: Figure, digits = 0) => format(value, { maximumFractionDigits: digits });

export const hours = (value: Figure) => format(value, { minimumFractionDigits: 1, maximumFractionDigits: 1 });

export const percent = (ratio: Figure, digits = 0) =>
  format(ratio, { style: "percent", maximumFractionDigits: digits });

export const growth = (ratio: Figure) =>
  format(ratio, { style: "percent", maximumFractionDigits: 1, signDisplay: "always" });

export function money(value: Figure, currency: string): string {
  const digits = value && Math.abs(value) < 10 ? 2 : 0;
  // The configuration may name any unit, such as "credits", and Intl takes only ISO codes.
  if (!/^[A-Z]{3}$/.test(currency)) return withUnit(value, ` ${currency}`, digits);
  return format(value, {
    style: "currency",
    currency,
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

function withUnit(value: Figure, unit: string, digits = 0): string {
  return value === null ? t("unknown") : number(value, digits) + unit;
}

export const watts = (value: Figure) => withUnit(value, " W");
export const celsius = (value: Figure) => withUnit(value, " °C");
export const gibibytes = (mib: Figure) => withUnit(mib === null ? null : mib / 1024, " GiB", 1);

export function memory(usedMiB: Figure, totalMiB: Figure): string {
  if (usedMiB === null || totalMiB === null) return gibibytes(usedMiB);
  return `${number(usedMiB / 1024, 1)} / ${gibibytes(totalMiB)}`;
}

export function ratio(part: Figure, whole: Figure): Figure {
  return part === null || !whole ? null : part / whole;
}

/** In the largest unit of which there are at least two, rounded down. */
export function duration(seconds: number): string {
  if (seconds >= 2 * 86400) return t("time.days", { count: Math.floor(seconds / 86400) });
  if (seconds >= 2 * 3600) return t("time.hours", { count: Math.floor(seconds / 3600) });
  if (seconds >= 2 * 60) return t("time.minutes", { count: Math.floor(seconds / 60) });
  return t("time.seconds", { count: Math.floor(seconds) });
}

export const DAY: Intl.DateTimeFormatOptions = { month: "short", day: "numeric" };
export const CLOCK: Intl.DateTimeFormatOptions = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
export const DAY_AND_CLOCK = { ...DAY, ...CLOCK };
const IN_FULL: Intl.DateTimeFormatOptions = { ...DAY_AND_CLOCK, year: "numeric", timeZoneName: "short" };

/** In the browser's time zone, unless `style` names another. */
export function time(when: string | number | null, style = IN_FULL): string {
  return when === null ? t("unknown") : new Date(when).toLocaleString(locale(), style);
}

// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\u0000-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** A name from a cluster. Control characters, which could hide or reorder text, are made visible. */
export function name(text: string | null): string {
  return text ? text.replace(UNPRINTABLE, "\ufffd") : t("unknown");
}
