import { useEffect, useState } from "preact/hooks";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { type Store, useStore } from "../state/store";
import { addUploads, type Refusal, type Upload } from "../state/uploads";
import { Notice } from "./notice";

interface Props {
  uploads: Store<Upload[]>;
  label: string;
  hint: string;
  /** What to do with a file that is too large to send. */
  tooLarge: string;
  onAdd?: () => void;
}

/** Files may be dropped anywhere on the page: one that missed a target would replace the page. */
export function DropZone({ uploads, label, hint, tooLarge, onAdd }: Props) {
  const files = useStore(uploads);
  const [dragging, setDragging] = useState(false);
  const [refused, setRefused] = useState<Refusal[]>([]);

  const add = (added: File[]) => {
    onAdd?.();
    void addUploads(uploads, added).then(setRefused);
  };

  useEffect(() => {
    const stop = new AbortController();
    const follow = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      if (event.type === "drop") add([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, follow, { signal: stop.signal });
    }
    return () => stop.abort();
  });

  const choose = (input: HTMLInputElement) => {
    add([...(input.files ?? [])]);
    input.value = "";
  };
  return (
    <>
      <div class="drop-zone row" data-dragging={dragging || undefined}>
        <label class="file-button">
          {label}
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
        <span class="muted">{hint}</span>
      </div>
      {refused.map(({ name, why }) => (
        <Notice
          key={name}
          tone="bad"
          message={t(`upload.${why}`, { name })}
          remedy={why === "tooLarge" ? tooLarge : t("upload.unreadableRemedy")}
        />
      ))}
    </>
  );
}
