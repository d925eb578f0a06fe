import { useState } from "preact/hooks";
import { More } from "./table";

/** The start of a long list, and the line that offers more of it. */
export function useFirst<Item>(items: Item[], firstLimit: number) {
  const [limit, setLimit] = useState(firstLimit);
  const shown = items.slice(0, limit);
  return {
    shown,
    more: <More shown={shown.length} total={items.length} onMore={() => setLimit(2 * limit)} />,
  };
}
