// The script of an HTML report.
import "./flame.css";

import { drawFlameGraph } from "./graph";

for (const host of document.querySelectorAll<HTMLElement>(".flame")) {
  drawFlameGraph(host, JSON.parse(host.textContent ?? ""));
}
