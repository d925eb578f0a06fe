import "../theme.css";
import "./components/styles/index.css";

import { render } from "preact";
import { watchMeta } from "./api/meta";
import { App } from "./app/app";
import { followTheme } from "./state/theme";

followTheme();
watchMeta();
render(<App />, document.getElementById("app") ?? document.body);
