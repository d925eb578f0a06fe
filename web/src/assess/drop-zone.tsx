import { useEffect, useState } from "preact/hooks";
import { Notice } from "../components/notice";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { addUploads, type Refusal, type Upload, uploads } from "./uploads";

/** Files may be dropped anywhere on the page: one that missed a target would replace the page. */
export function DropZone({ files }: { files: Upload[] }) {
  const [dragging, setDragging] = useState(false);
  const [refused, setRefused] = useState<Refusal[]>([]);

  useEffect(() => {
    const stop = new AbortController();
    const follow = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      if (event.type === "drop") void addUploads([...event.dataTransfer.files]).then(setRefused);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, follow, { signal: stop.signal });
    }
    return () => stop.abort();
  }, []);

  const choose = (input: HTMLInputElement) => {
    void addUploads([...(input.files ?? [])]).then(setRefused);
    input.value = "";
  };
  return (
    <>
      <div class="drop-zone row" data-dragging={dragging || undefined}>
        <label class="file-button">
          {t("assess.choose")}
          <input class="unseen" type="file" multiple onChange={(e) => choose(e.currentTarget)} />
        </label>
        {files.map((file) => (
          <button
            key={file.name}
            class="tag"
            aria-label={t("filter.remove", { tag: file.name })}
            onClick={() => uploads.set(files.filter((other) => other !== file))}
          >
            <span class="clip">{format.name(file.name)}</span>
            <span aria-hidden="true">×</span>
          </button>
        ))}
        <span class="muted">{t(files.length === 0 ? "assess.dropHint" : "assess.dropMore")}</span>
      </div>
      {refused.map(({ name, why }) => (
        <Notice
          key={name}
          tone="bad"
          message={t(`upload.${why}`, { name })}
          remedy={t(`upload.${why}Remedy`)}
        />
      ))}
    </>
  );
}
