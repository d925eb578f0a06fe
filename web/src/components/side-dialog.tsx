import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";

interface Props {
  title: string;
  /** Goes beside the title. */
  label?: ComponentChildren;
  onClose: () => void;
  children: ComponentChildren;
}

/** A drawer at the side of the page. */
export function SideDialog({ title, label, onClose, children }: Props) {
  // A modal dialog keeps the focus inside, and hands it back when it closes.
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);

  return (
    <dialog
      ref={dialog}
      class="drawer"
      aria-labelledby="drawer-title"
      onCancel={onClose}
      onMouseDown={(event) => event.target === dialog.current && onClose()}
    >
      <div class="detail-head">
        <h2 id="drawer-title">{title}</h2>
        {label}
        <span class="spacer" />
        <button onClick={onClose}>{t("close")}</button>
      </div>
      <div class="drawer-body">{children}</div>
    </dialog>
  );
}
