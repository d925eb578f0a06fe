import type { ComponentChildren } from "preact";
import { type Column, Table } from "../components/table";
import { useFirst } from "../components/use-first";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { OthersJobs, useIsAlias } from "./tenants";
import type { Job } from "./types";
import { jobText, sizeText } from "./words";

const FIRST_LIMIT = 10;

interface Props<Row> {
  title: string;
  jobs: Row[];
  /** Jobs of other tenants that the server has already left out. */
  others?: number;
  nameOf?: (job: Row) => ComponentChildren;
  /** They follow the name, the queue and the size. */
  columns?: Column<Row>[];
}

/** Some jobs under a heading, or nothing if there are none. Those of other tenants are only counted. */
export function JobTable<Row extends Job>({
  title,
  jobs,
  others = 0,
  nameOf = jobText,
  columns = [],
}: Props<Row>) {
  const isAlias = useIsAlias();
  const own = jobs.filter((job) => !isAlias(job.namespace));
  const { shown, more } = useFirst(own, FIRST_LIMIT);
  if (jobs.length + others === 0) return null;
  const allColumns: Column<Row>[] = [
    { title: t("field.workload"), class: "wrap", cell: nameOf },
    { title: t("queues.queue"), cell: (job) => job.queue && format.name(job.queue) },
    { title: t("queues.size"), class: "number", cell: sizeText },
    ...columns,
  ];
  return (
    <div>
      <h3>{title}</h3>
      {shown.length > 0 && <Table label={title} columns={allColumns} rows={shown} />}
      {more}
      <OthersJobs count={others + jobs.length - own.length} />
    </div>
  );
}
