import { type Column, Table } from "../components/table";
import { t } from "../i18n";
import * as format from "../i18n/format";
import type { Room } from "./types";
import { USUAL_RESOURCE } from "./words";

export function FreeRoom({ room }: { room: Room[] }) {
  if (room.length === 0) return null;
  const columns: Column<Room>[] = [
    { title: t("field.cluster"), cell: (row) => format.name(row.cluster) },
    {
      title: t("field.gpuModel"),
      cell: (row) => (
        <>
          {format.name(row.model)}{" "}
          {row.resource !== USUAL_RESOURCE && <span class="muted small">{format.name(row.resource)}</span>}
        </>
      ),
    },
    {
      title: t("state.free"),
      class: "number",
      cell: (row) => t("queues.partOf", { part: row.free, count: row.gpus }),
    },
    {
      title: t("queues.largestPod"),
      class: "number",
      cell: (row) => (row.largestPod > 0 ? format.number(row.largestPod) : t("none")),
    },
    {
      title: t("queues.roomFor"),
      class: "number",
      cell: (row) => row.largestPod > 0 && format.number(row.largestPodCount),
    },
  ];
  return (
    <section class="free-room">
      <h2>{t("queues.room")}</h2>
      <Table label={t("queues.room")} columns={columns} rows={room} />
    </section>
  );
}
