import { server } from "../api/meta";
import { WindowPicker } from "../components/window-picker";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { useStore } from "../state/store";
import { param, setParams } from "../state/url";

const WINDOWS = ["24h", "7d", "14d", "30d"];
const MONTHS_OFFERED = 13;

/** A month or a window, never both. */
export function period(): { month: string; window: string } {
  const month = param("month");
  return { month, window: month ? "" : param("window") || "24h" };
}

function monthsUpTo(date: Date): string[] {
  return Array.from({ length: MONTHS_OFFERED }, (_, back) =>
    new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() - back)).toISOString().slice(0, 7),
  );
}

function monthName(month: string): string {
  if (month === "last") return t("waste.lastMonth");
  return /^\d{4}-(0[1-9]|1[0-2])$/.test(month)
    ? format.time(month, { year: "numeric", month: "long", timeZone: "UTC" })
    : month;
}

export function PeriodPicker() {
  const { month, window } = period();
  const clock = new Date(useStore(server).meta?.at ?? Date.now());
  const months = [...new Set([...monthsUpTo(clock), month])].filter(Boolean);
  return (
    <>
      <WindowPicker
        choices={WINDOWS}
        value={window}
        onChoose={(each) => setParams({ window: each, month: null })}
      />
      <select
        aria-label={t("waste.month")}
        class={month ? "active" : undefined}
        value={month}
        onChange={(event) => setParams({ month: event.currentTarget.value, window: null })}
      >
        <option value="">{t("waste.anyMonth")}</option>
        {months.map((each) => (
          <option key={each} value={each}>
            {monthName(each)}
          </option>
        ))}
      </select>
    </>
  );
}
