import { server } from "../api/meta";
import { ErrorNotice, Notice } from "../components/notice";
import { t } from "../i18n";
import { useStore } from "../state/store";

/** What is true of every page: the server is gone, its data is stale, or the viewer sees only a part. */
export function Banners() {
  const { meta, error } = useStore(server);
  if (!meta) return null;
  return (
    <>
      {error && <ErrorNotice error={error} />}
      {meta.stale && (
        <Notice
          tone="watch"
          message={t("app.stale")}
          remedy={t("app.staleRemedy")}
          details={meta.staleReasons}
        />
      )}
      {meta.namespaces && <p class="muted">{t("app.limited", { namespaces: meta.namespaces.join(", ") })}</p>}
    </>
  );
}
