import type { ComponentChildren } from "preact";
import { server } from "../api/meta";
import type { Resource } from "../api/use-resource";
import { t } from "../i18n";
import { useStore } from "../state/store";
import { ErrorNotice } from "./notice";

interface Props<T> {
  resource: Resource<T>;
  children: (data: T) => ComponentChildren;
}

/** The loading and error states of a resource. After a failed reload, the last good data stays. */
export function Loaded<T>({ resource: { data, error, outdated }, children }: Props<T>) {
  const { meta, error: serverError } = useStore(server);
  const starting = !data && error?.retrySeconds ? error : undefined;
  const inBanner = meta && serverError?.message === error?.message;
  return (
    <>
      {error && !starting && !inBanner && <ErrorNotice error={error} />}
      {!data && (!error || starting) && (
        <p class="loading" role="status">
          {t("loading")} {starting?.message}
        </p>
      )}
      {data && (
        <div class="loaded" aria-busy={outdated}>
          {children(data)}
        </div>
      )}
    </>
  );
}
