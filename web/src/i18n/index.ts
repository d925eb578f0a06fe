import { savedStore } from "../state/saved";
import { param } from "../state/url";
import { en, type Messages } from "./en";
import { ko } from "./ko";
import { zh } from "./zh";

export const LANGUAGES = {
  en: { name: "English", tag: "en", messages: en },
  zh: { name: "简体中文", tag: "zh-Hans", messages: zh },
  ko: { name: "한국어", tag: "ko", messages: ko },
};
export type Language = keyof typeof LANGUAGES;
export type MessageKey = keyof Messages;

export const savedLanguage = savedStore("lang");

const isLanguage = (code: string): code is Language => Object.hasOwn(LANGUAGES, code);
const codeOf = (tag: string) => tag.toLowerCase().split("-")[0] ?? "";
const browserLanguage = navigator.languages.map(codeOf).find(isLanguage) ?? "en";

export function language(): Language {
  return [codeOf(param("lang")), savedLanguage.get()].find(isLanguage) ?? browserLanguage;
}

/** Fills a message's {placeholders}. In "one|many", `count` picks the form. */
export function t(key: MessageKey, values: Record<string, string | number> = {}): string {
  const { messages, tag } = LANGUAGES[language()];
  const [one = "", many = one] = messages[key].split("|");
  return (values.count === 1 ? one : many).replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = values[name] ?? "";
    return typeof value === "number" ? value.toLocaleString(tag) : value;
  });
}
