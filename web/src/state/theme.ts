import { savedStore } from "./saved";
import { Store } from "./store";

export const THEMES = ["system", "light", "dark"] as const;
export const chosenTheme = savedStore("theme");

/** For what is drawn on a canvas, which does not follow the style sheet by itself. */
export const isDark = new Store(false);

/** Applies the choice by rewriting the dark rules' condition, so that each colour is defined once. */
export function followTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const darkRules = [...document.styleSheets]
    .filter((sheet) => sheet.href?.startsWith(location.origin))
    .flatMap((sheet) => [...sheet.cssRules])
    .filter((rule) => rule instanceof CSSMediaRule)
    .filter((rule) => rule.conditionText.includes("prefers-color-scheme"));
  const apply = () => {
    const chosen = chosenTheme.get();
    const dark = chosen === "dark" || (chosen !== "light" && system.matches);
    for (const rule of darkRules) rule.media.mediaText = dark ? "screen" : "not all";
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
    isDark.set(dark);
  };
  apply();
  chosenTheme.subscribe(apply);
  system.addEventListener("change", apply);
}
