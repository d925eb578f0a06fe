import "../theme.css";
import "./components/styles/index.css";

import { render } from "preact";
import { watchMeta } from "./api/meta";
import { App } from "./app/app";
import { followInventoryLink } from "./app/pages";
import { followTheme } from "./state/theme";

followInventoryLink();
followTheme();
watchMeta();
render(<App />, document.getElementById("app") ?? document.body);
