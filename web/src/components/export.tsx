import { useState } from "preact/hooks";
import { type ApiError, asApiError, request, urlOf } from "../api/client";
import { t } from "../i18n";
import type { Params } from "../state/url";
import { ErrorNotice } from "./notice";

const FORMATS = {
  html: { name: "HTML", extension: "html" },
  markdown: { name: "Markdown", extension: "md" },
  csv: { name: "CSV", extension: "csv" },
};
type Format = keyof typeof FORMATS;

const KEEP_BLOB_MS = 60_000;

// A plain link could not carry the token.
async function download(command: string, params: Params, output: Format, body?: string): Promise<void> {
  const response = await request(urlOf(command, { ...params, output }), undefined, body);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = `gpuplan-${command}.${FORMATS[output].extension}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_BLOB_MS);
}

interface Props {
  command: string;
  params: Params;
  body?: string;
  csvOnly?: boolean;
}

/** Saves the whole result, not only the part on the screen: as a report in any format, or only as CSV. */
export function Export({ command, params, body, csvOnly }: Props) {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<{ error: ApiError; output: Format }>();
  const save = async (output: Format) => {
    if (busy) return;
    setBusy(true);
    setFailure(undefined);
    await download(command, params, output, body).catch((error) =>
      setFailure({ error: asApiError(error), output }),
    );
    setBusy(false);
  };
  const button = (output: Format, text: string) => (
    <button key={output} aria-disabled={busy} onClick={() => save(output)}>
      {text}
    </button>
  );
  return (
    <>
      {csvOnly ? (
        button("csv", t("export.csv"))
      ) : (
        <div class="row" role="group" aria-label={t("export.label")}>
          <span class="muted small">{t("export.label")}</span>
          <div class="segmented">
            {(Object.keys(FORMATS) as Format[]).map((output) => button(output, FORMATS[output].name))}
          </div>
        </div>
      )}
      {failure && <ErrorNotice error={failure.error} retry={() => save(failure.output)} />}
    </>
  );
}
