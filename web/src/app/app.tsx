import "./app.css";

import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { tokenNeeded } from "../api/client";
import { pollMeta } from "../api/meta";
import { Notice } from "../components/notice";
import { LANGUAGES, language, savedLanguage, t } from "../i18n";
import { useStore } from "../state/store";
import { address } from "../state/url";
import { Banners } from "./banners";
import { Header } from "./header";
import { currentPage, type Page } from "./pages";
import { TokenPrompt } from "./token-prompt";

/** Everything is drawn again when the address changes, so any component may read it directly. */
export function App() {
  useStore(address);
  useStore(savedLanguage);
  const locked = useStore(tokenNeeded);
  const page = currentPage();
  const main = useRef<HTMLElement>(null);

  const lang = language();
  const polledLanguage = useRef(lang);
  useLayoutEffect(() => {
    document.documentElement.lang = LANGUAGES[lang].tag;
    document.title = `${t(page.label)} · gpuplan`;
    if (polledLanguage.current !== lang) void pollMeta();
    polledLanguage.current = lang;
  }, [lang, page]);

  return (
    <>
      <button class="skip" onClick={() => main.current?.focus()}>
        {t("app.skip")}
      </button>
      <Header />
      <main ref={main} tabIndex={-1}>
        {locked ? <TokenPrompt /> : <Content key={page.path} page={page} />}
      </main>
    </>
  );
}

function Content({ page }: { page: Page }) {
  const [crash] = useErrorBoundary((error) => console.error(error));
  if (crash) {
    return (
      <Notice tone="bad" message={t("error.crash")} remedy={t("error.crashRemedy")}>
        <button onClick={() => location.reload()}>{t("retry")}</button>
      </Notice>
    );
  }
  return (
    <>
      <Banners />
      <page.Component />
    </>
  );
}
