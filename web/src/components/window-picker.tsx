import { t } from "../i18n";
import { Segmented } from "./segmented";

export function windowText(window: string): string {
  const [, count, unit] = /^(\d+)([hd])$/.exec(window) ?? [];
  return count ? t(unit === "h" ? "time.hours" : "time.days", { count: Number(count) }) : window;
}

export function WindowPicker(props: {
  choices: string[];
  value: string;
  onChoose: (window: string) => void;
}) {
  // A link may name a window that is not offered.
  const choices = [...new Set([...props.choices, props.value])].filter(Boolean);
  return <Segmented {...props} label={t("time.window")} choices={choices} textOf={windowText} />;
}
