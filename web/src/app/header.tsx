import { token, tokenNeeded } from "../api/client";
import { filterValues } from "../components/filter-bar";
import { Link } from "../components/link";
import { LANGUAGES, language, savedLanguage, t } from "../i18n";
import { useStore } from "../state/store";
import { chosenTheme, THEMES } from "../state/theme";
import { hrefTo, setParams } from "../state/url";
import { Freshness } from "./freshness";
import { currentPage, PAGES } from "./pages";

export function Header() {
  const locked = useStore(tokenNeeded);
  const signedIn = useStore(token) !== "" && !locked;
  return (
    <header class="header">
      <span class="brand">
        <img src="icon.svg" alt="" width={16} height={16} />
        gpuplan
      </span>
      <nav aria-label={t("app.pages")}>
        {PAGES.map((page) => (
          <Link
            key={page.path}
            href={hrefTo(page.path, filterValues(page.filters))}
            aria-current={page === currentPage() ? "page" : undefined}
          >
            {t(page.label)}
          </Link>
        ))}
      </nav>
      {!locked && <Freshness />}
      <div class="preferences">
        <LanguageSelect />
        <ThemeSelect />
        {signedIn && <button onClick={signOut}>{t("token.forget")}</button>}
      </div>
    </header>
  );
}

// Loading the page again drops whatever the token was allowed to see.
function signOut() {
  token.set("");
  location.reload();
}

function LanguageSelect() {
  const choose = (lang: string) => {
    savedLanguage.set(lang);
    setParams({ lang });
  };
  return (
    <select aria-label={t("app.language")} value={language()} onChange={(e) => choose(e.currentTarget.value)}>
      {Object.entries(LANGUAGES).map(([code, { name, tag }]) => (
        <option key={code} value={code} lang={tag}>
          {name}
        </option>
      ))}
    </select>
  );
}

function ThemeSelect() {
  const theme = useStore(chosenTheme) || "system";
  return (
    <select
      aria-label={t("app.theme")}
      value={theme}
      onChange={(e) => chosenTheme.set(e.currentTarget.value)}
    >
      {THEMES.map((each) => (
        <option key={each} value={each}>
          {t(`theme.${each}`)}
        </option>
      ))}
    </select>
  );
}
