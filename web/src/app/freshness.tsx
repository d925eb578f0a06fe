import { useEffect, useState } from "preact/hooks";
import { refresh, server } from "../api/meta";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { useStore } from "../state/store";

const TICK_SECONDS = 5;
const SAME_CLOCK_SECONDS = 300;

export function Freshness() {
  const { meta, receivedAt } = useStore(server);
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), TICK_SECONDS * 1000);
    return () => clearInterval(timer);
  }, []);

  // Counted from the server's own figure, so a wrong clock in the browser does not matter.
  const age = meta?.ageSeconds == null ? null : meta.ageSeconds + (Date.now() - receivedAt) / 1000;
  // A file that was read a moment ago may describe last week.
  const past =
    meta?.at && Math.abs((Date.now() - Date.parse(meta.at)) / 1000 - (age ?? 0)) > SAME_CLOCK_SECONDS;
  return (
    <div class="freshness">
      {meta?.sampleData && <span class="badge">{t("app.sampleData")}</span>}
      {past && <span>{t("app.asOf", { time: format.time(meta.at) })}</span>}
      {age !== null && (
        <span class={meta?.stale ? "watch" : undefined}>
          {age < TICK_SECONDS ? t("app.readNow") : t("app.readAgo", { age: format.duration(age) })}
        </span>
      )}
      <button onClick={refresh}>{t("app.refresh")}</button>
    </div>
  );
}
