import { useLayoutEffect, useRef } from "preact/hooks";
import { token, tokenNeeded } from "../api/client";
import { pollMeta, server } from "../api/meta";
import { t } from "../i18n";

export function TokenPrompt() {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);

  const submit = (event: Event) => {
    event.preventDefault();
    token.set(input.current?.value.trim() ?? "");
    server.set({ receivedAt: 0 });
    tokenNeeded.set(false);
    void pollMeta();
  };
  return (
    <form class="token-prompt" onSubmit={submit}>
      <h1>{t("token.title")}</h1>
      <p class="muted">{t("token.help")}</p>
      <label>
        {t("token.label")}
        {/* The pattern is what an HTTP header can carry. */}
        <input ref={input} type="password" autocomplete="off" required pattern="\s*[!-~]+\s*" />
      </label>
      {token.get() && (
        <p class="bad" role="alert">
          {t("token.refused")}
        </p>
      )}
      <button class="primary">{t("token.submit")}</button>
    </form>
  );
}
