import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useVirtualRows } from "../../components/use-virtual-rows";
import { t } from "../../i18n";
import { navigate } from "../../state/url";
import { drawerHref, explorerHref } from "../route";
import type { FleetMap } from "../types";
import { flatten, keyOf, type Path, prune, selectionOf, type TreeRow } from "./rows";
import { TreeLabel } from "./tree-label";

const ROW_HEIGHT = 28;
const PAGE_ROWS = 15;
const heightOf = () => ROW_HEIGHT;
const idOf = (index: number) => `tree-row-${index}`;

export function Tree({
  map,
  search,
  selected,
}: {
  map: FleetMap;
  search: string;
  selected: Path | undefined;
}) {
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  const setOpen = (key: string, open: boolean) => setChosen((old) => new Map(old).set(key, open));
  const rows = useMemo(() => flatten(prune(map, search), chosen), [map, search, chosen]);
  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualRows(scroller, { count: rows.length, heightOf, overscan: 8 });
  const items = virtual.getVirtualItems();

  const selectedKey = selected && keyOf(selected);
  const at = useMemo(() => rows.findIndex((row) => row.key === selectedKey), [rows, selectedKey]);

  // A new selection is opened up to, and scrolled to, once. After that the tree is the reader's to move.
  const revealed = useRef<string>();
  useLayoutEffect(() => {
    if (!selected || revealed.current === selectedKey || !scroller.current?.clientHeight) return;
    const { cluster, node, gpu } = selected;
    const ancestors = [node && keyOf({ cluster }), gpu && keyOf({ cluster, node })];
    const closed = rows.find((row) => row.open === false && ancestors.includes(row.key));
    if (closed) return setOpen(closed.key, true);
    revealed.current = selectedKey;
    if (at >= 0)
      virtual.scrollToIndex(at, { align: items.some(({ index }) => index === at) ? "auto" : "center" });
  });

  const select = (row: Path | undefined, mode?: "replace") =>
    row && navigate(explorerHref(selectionOf(row)), mode);
  const moveTo = (index: number) => select(rows[Math.max(0, Math.min(rows.length - 1, index))], "replace");
  const activate = (row: TreeRow) =>
    row.gpu ? navigate(drawerHref(row.gpu.id)) : setOpen(row.key, !row.open);

  const onKeyDown = (event: KeyboardEvent) => {
    const row = rows[at];
    const parent = row?.node && { cluster: row.cluster, node: row.gpu && row.node };
    const action = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      PageDown: () => moveTo(at + PAGE_ROWS),
      PageUp: () => moveTo(at - PAGE_ROWS),
      Home: () => moveTo(0),
      End: () => moveTo(rows.length),
      ArrowRight: () => (row?.open === false ? setOpen(row.key, true) : row?.open && moveTo(at + 1)),
      ArrowLeft: () => (row?.open ? setOpen(row.key, false) : select(parent, "replace")),
      Enter: () => row && activate(row),
    }[event.key];
    if (!action || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  };

  const onClick = (event: MouseEvent, row: TreeRow) => {
    if (row.open !== undefined && (event.target as Element).closest(".chevron"))
      return setOpen(row.key, !row.open);
    if (row.open === false) setOpen(row.key, true);
    select(row);
  };

  return (
    <>
      {rows.length === 1 && (
        <p class="muted small tree-empty" role="status">
          {t("explorer.noMatch")}
        </p>
      )}
      <div
        ref={scroller}
        class="tree scroller"
        role="tree"
        tabIndex={0}
        aria-label={t("explorer.tree")}
        aria-activedescendant={items.some(({ index }) => index === at) ? idOf(at) : undefined}
        onKeyDown={onKeyDown}
      >
        <div class="virtual" style={{ height: virtual.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const row = rows[index];
            return (
              row && (
                <div
                  key={row.key}
                  id={idOf(index)}
                  role="treeitem"
                  aria-level={row.level}
                  aria-posinset={row.position}
                  aria-setsize={row.siblings}
                  aria-expanded={row.open}
                  aria-selected={index === at}
                  style={{ top: start, height: ROW_HEIGHT }}
                  onClick={(event) => onClick(event, row)}
                  onDblClick={() => row.gpu && activate(row)}
                >
                  <span class="chevron" />
                  <TreeLabel path={row} summary={map.summary} />
                </div>
              )
            );
          })}
        </div>
      </div>
    </>
  );
}
