import "./list.css";

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { totalOf } from "../../api/result";
import { useResource } from "../../api/use-resource";
import { moveFocusByArrow } from "../../components/arrow-keys";
import type { Filters } from "../../components/filter-bar";
import { Loaded } from "../../components/loaded";
import { useVirtualRows } from "../../components/use-virtual-rows";
import { t } from "../../i18n";
import { address, navigate, param, queryString } from "../../state/url";
import { NoGpus } from "../empty";
import { drawerHref, inventoryHref } from "../route";
import type { Gpu, Inventory } from "../types";
import { COLUMNS, type ListColumn } from "./columns";

const ROW_HEIGHT = 30;
const heightOf = () => ROW_HEIGHT;
const TABLE_WIDTH = COLUMNS.reduce((sum, column) => sum + column.width, 0);

// Only a stretch around the rows in view is fetched. It moves in steps, with a step to spare on each side.
const STEP = 80;
const STRETCH = 4 * STEP;
const offsetFor = (firstRow: number) => Math.max(0, Math.floor(firstRow / STEP) - 1) * STEP;

export function List({ filters }: { filters: Filters }) {
  const params = { ...filters, sort: param("sort") };
  const question = queryString(params);
  const [place, setPlace] = useState({ question, offset: 0 });
  const offset = place.question === question ? place.offset : 0;
  const resource = useResource<Inventory>("inventory", { ...params, limit: STRETCH, offset });
  return (
    <Loaded resource={{ ...resource, outdated: resource.outdated && offset === 0 }}>
      {(inventory) =>
        totalOf(inventory, "gpus") === 0 ? (
          <NoGpus filters={filters} />
        ) : (
          <GpuTable inventory={inventory} question={question} onMove={setPlace} />
        )
      }
    </Loaded>
  );
}

interface TableProps {
  inventory: Inventory;
  question: string;
  onMove: (place: { question: string; offset: number }) => void;
}

function GpuTable({ inventory, question, onMove }: TableProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const count = totalOf(inventory, "gpus");
  const rows = useVirtualRows(scroller, { count, heightOf, overscan: 4 }).getVirtualItems();
  const first = rows[0]?.index ?? 0;
  const offset = offsetFor(first);
  useLayoutEffect(() => scroller.current?.scrollTo({ top: 0 }), [question]);
  useLayoutEffect(() => onMove({ question, offset }), [onMove, question, offset]);

  return (
    <>
      <div
        ref={scroller}
        class="list scroller"
        role="region"
        aria-label={t("view.list")}
        onKeyDown={moveFocusByArrow}
      >
        <div style={{ height: (count + 1) * ROW_HEIGHT, minWidth: `${TABLE_WIDTH}rem` }}>
          <table aria-rowcount={count + 1} aria-label={t("inventory.title")}>
            <thead>
              <tr aria-rowindex={1} style={{ height: ROW_HEIGHT }}>
                {COLUMNS.map((column) => (
                  <SortHeader key={column.sort} column={column} />
                ))}
              </tr>
            </thead>
            <tbody>
              <tr aria-hidden="true" style={{ height: first * ROW_HEIGHT }} />
              {rows.map(({ index }) => (
                <GpuRow
                  key={index}
                  index={index}
                  gpu={inventory.gpus[index - (inventory.page?.offset ?? 0)]}
                />
              ))}
            </tbody>
          </table>
        </div>
      </div>
      <p class="muted small list-count" role="status">
        {t("inventory.gpuCount", { count })}
      </p>
    </>
  );
}

function SortHeader({ column }: { column: ListColumn }) {
  const [ascending, descending] = [column.sort, `-${column.sort}`];
  // For a figure, the highest is what one looks for first.
  const [first, second] = column.numeric ? [descending, ascending] : [ascending, descending];
  const sort = param("sort");
  const order = sort === ascending ? "ascending" : sort === descending ? "descending" : undefined;
  return (
    <th
      scope="col"
      class={column.numeric ? "number" : undefined}
      style={{ width: `${column.width}rem` }}
      aria-sort={order}
    >
      <button onClick={() => navigate(inventoryHref({ sort: sort === first ? second : first }))}>
        {t(column.title)}
        {order && <span aria-hidden="true">{order === "ascending" ? " ↑" : " ↓"}</span>}
      </button>
    </th>
  );
}

function GpuRow({ index, gpu }: { index: number; gpu: Gpu | undefined }) {
  // Scrolling draws only the rows that come into view. The address decides their links and language.
  const url = address.get();
  return useMemo(
    () => (
      <tr
        aria-rowindex={index + 2}
        style={{ height: ROW_HEIGHT }}
        onClick={(event) => gpu && openRow(event, gpu)}
      >
        {gpu ? (
          COLUMNS.map((column) => <Cell key={column.sort} column={column} gpu={gpu} />)
        ) : (
          <td class="muted" colSpan={COLUMNS.length}>
            {t("loading")}
          </td>
        )}
      </tr>
    ),
    // eslint-disable-next-line react-hooks/exhaustive-deps
    [index, gpu, url],
  );
}

// The link looks after its own clicks, and a drag over a UUID is a wish to copy it.
function openRow(event: MouseEvent, gpu: Gpu): void {
  if ((event.target as Element).closest("a") || getSelection()?.toString()) return;
  navigate(drawerHref(gpu.id));
}

function Cell({ column, gpu }: { column: ListColumn; gpu: Gpu }) {
  const content = column.cell(gpu);
  return (
    <td
      class={column.numeric ? "number" : undefined}
      title={typeof content === "string" ? content : undefined}
    >
      {content}
    </td>
  );
}
