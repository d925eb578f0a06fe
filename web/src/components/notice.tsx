import type { ComponentChildren } from "preact";
import type { ApiError } from "../api/client";
import { refresh } from "../api/meta";
import { t } from "../i18n";
import { hrefTo, pageName } from "../state/url";
import { Link } from "./link";
import { Sentence } from "./sentence";

interface Props {
  tone: "bad" | "watch" | "empty";
  message: string;
  remedy?: string;
  details?: string[];
  /** Buttons and links that act on it. */
  children?: ComponentChildren;
}

/** As in "values.yaml: it is empty". A name keeps its case. */
const STARTS_WITH_NAME = /^\S*[.:/]/;

export function Notice({ tone, message, remedy, details = [], children }: Props) {
  return (
    <div class="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <div>
        <strong class={STARTS_WITH_NAME.test(message) ? undefined : "capitalised"}>
          <Sentence text={message} />
        </strong>
        {remedy && (
          <p>
            <Sentence text={remedy} />
          </p>
        )}
        {details.map((detail) => (
          <p key={detail}>
            <Sentence text={detail} />
          </p>
        ))}
      </div>
      {children && <div class="row">{children}</div>}
    </div>
  );
}

export function ErrorNotice({ error, retry = refresh }: { error: ApiError; retry?: () => void }) {
  return (
    <Notice tone="bad" message={error.message} remedy={error.remedy}>
      {error.status === 400 && <Link href={hrefTo(pageName())}>{t("error.reset")}</Link>}
      <button onClick={retry}>{t("retry")}</button>
    </Notice>
  );
}
