import type { ComponentChildren } from "preact";
import { t } from "../i18n";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  class?: string;
  footer?: ComponentChildren;
}

/** A wide table scrolls by itself, so that the page never has to. */
export function Table<Row>({ label, columns, rows }: { label: string; columns: Column<Row>[]; rows: Row[] }) {
  const cells = (content: (column: Column<Row>) => ComponentChildren) =>
    columns.map((column, i) => (
      <td key={i} class={column.class}>
        {content(column)}
      </td>
    ));
  return (
    <div class="table" role="group" aria-label={label} tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column, i) => (
              <th key={i} class={column.class} scope="col">
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, i) => (
            <tr key={i}>{cells((column) => column.cell(row))}</tr>
          ))}
        </tbody>
        {columns.some((column) => column.footer) && (
          <tfoot>
            <tr>{cells((column) => column.footer)}</tr>
          </tfoot>
        )}
      </table>
    </div>
  );
}

/** Says that a list was cut short. */
export function More({ shown, total, onMore }: { shown: number; total: number; onMore?: () => void }) {
  if (shown >= total) return null;
  return (
    <p class="row muted">
      {t("showing", { shown, total })}
      {onMore && <button onClick={onMore}>{t("showMore")}</button>}
    </p>
  );
}
