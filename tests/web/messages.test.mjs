import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { requirePackage } from "./support/packages.mjs";
import { ROOT } from "./support/server.mjs";

const SOURCES = join(ROOT, "web/src");
const CATALOGUE = /^i18n\/(en|zh|ko)\.ts$/;

async function messagesOf(language) {
  const source = readFileSync(join(SOURCES, `i18n/${language}.ts`), "utf8");
  const { code } = requirePackage("esbuild").transformSync(source, { loader: "ts" });
  return (await import(`data:text/javascript,${encodeURIComponent(code)}`))[language];
}

const placeholders = (text) => [...new Set(text.match(/\{\w+\}/g))].sort();
const en = await messagesOf("en");

for (const language of ["zh", "ko"]) {
  test(`${language} has every message, translated, with the same placeholders`, async () => {
    const messages = await messagesOf(language);
    assert.deepEqual(Object.keys(messages).sort(), Object.keys(en).sort());
    for (const [key, text] of Object.entries(messages)) {
      assert.ok(text.trim(), key);
      assert.deepEqual(placeholders(text), placeholders(en[key]), key);
      if (/[a-z]{4}/.test(en[key].replace(/\{\w+\}/g, ""))) assert.notEqual(text, en[key], key);
    }
  });
}

test("every message is used", () => {
  const code = readdirSync(SOURCES, { recursive: true })
    .filter((path) => /\.tsx?$/.test(path) && !CATALOGUE.test(path))
    .map((path) => readFileSync(join(SOURCES, path), "utf8"))
    .join("\n");
  const isUsed = (key) => code.includes(`"${key}"`) || code.includes(`\`${key.split(".")[0]}.\${`);
  assert.deepEqual(
    Object.keys(en).filter((key) => !isUsed(key)),
    [],
  );
});
