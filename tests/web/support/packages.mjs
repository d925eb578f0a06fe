// The packages are installed in web/, where Node would not look for them from here.
import { createRequire } from "node:module";

/** For example, requirePackage("@modelcontextprotocol/sdk/client/index.js"). */
export const requirePackage = createRequire(new URL("../../../web/package.json", import.meta.url));
