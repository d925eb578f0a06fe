// The official SDK, which also checks each structured result against the tool's output schema.
import assert from "node:assert/strict";
import { basename, dirname } from "node:path";
import { after, before, describe, test } from "node:test";
import { dailySeries, idleHistoryFile, node, objectsFile, pod } from "../support/fleets.mjs";
import { requirePackage } from "../support/packages.mjs";
import { PROGRAM, emptyEnvironment, scratchFile, startServer } from "../support/server.mjs";

const { Client } = requirePackage("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = requirePackage("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = requirePackage(
  "@modelcontextprotocol/sdk/client/streamableHttp.js",
);
const Ajv = requirePackage("ajv/dist/2020.js");

const KINDS = {
  status: "Status",
  inventory: "Inventory",
  waste: "Waste",
  forecast: "Forecast",
  trend: "Trend",
  simulate: "Simulation",
  quota: "Quota",
  explain: "Explanation",
  replay: "Replay",
  plan_quotas: "QuotaPlan",
  plan_mig: "MigPlan",
  plan_alerts: "AlertPlan",
  assess: "Assessment",
  diff: "Diff",
  cpu: "Cpu",
  doctor: "Doctor",
};
const trace = "tenant,submit,duration,gpus\nred,0,600,16\nblue,60,600,16\n";
const NEEDED = {
  explain: { workload: "pod/notebook" },
  trend: { series: dailySeries() },
  replay: { trace, nodesFile: "gpus,count\n8,2\n", nodeShape: "8xH100" },
  plan_quotas: { trace, gpus: 16 },
};
const notebook = pod("notebook", "a");
const objects = objectsFile([node("a", 8), node("b", 8), node("c", 8), notebook]);
const FILES = ["-f", objects, "-f", idleHistoryFile(notebook)];

async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  return client;
}

const overStdio = (...flags) =>
  connect(new StdioClientTransport({ command: PROGRAM, args: ["mcp", ...flags], env: emptyEnvironment() }));

const overHttp = (server, headers) =>
  connect(new StreamableHTTPClientTransport(new URL("/mcp", server.url), { requestInit: { headers } }));

async function call(client, name, given = {}) {
  const result = await client.callTool({ name, arguments: { ...NEEDED[name], ...given } });
  assert.equal(result.isError, false, result.content[0].text);
  return result;
}

for (const transport of ["stdio", "HTTP"]) {
  describe(`over ${transport}`, () => {
    let server, client, tools;
    before(async () => {
      server = transport === "HTTP" ? await startServer(...FILES) : null;
      client = await (server ? overHttp(server) : overStdio(...FILES));
      ({ tools } = await client.listTools());
    });
    after(async () => {
      await client?.close();
      await server?.stop();
    });

    test("each command is a read-only tool with valid schemas", () => {
      assert.deepEqual(tools.map(({ name }) => name).sort(), Object.keys(KINDS).sort());
      for (const { name, description, annotations, inputSchema, outputSchema } of tools) {
        assert.deepEqual([annotations.readOnlyHint, annotations.destructiveHint], [true, false], name);
        assert.ok(description && Object.values(inputSchema.properties).every((each) => each.description));
        assert.ok(outputSchema.required.includes("findings"), name);
        const ajv = new Ajv({ allowUnionTypes: true });
        ajv.compile(outputSchema);
        const accepts = ajv.compile(inputSchema);
        assert.deepEqual([accepts({ cluster: ["a"] }), accepts({ file: ["a"] })], [true, false], name);
      }
    });

    test("every tool answers, with text first, and takes its own defaults", async () => {
      for (const { name, inputSchema } of tools) {
        const { content, structuredContent } = await call(client, name);
        assert.equal(structuredContent.kind, KINDS[name]);
        assert.ok(!content[0].text.startsWith("{") && !content[0].text.includes("\x1b"), name);
        assert.deepEqual(JSON.parse(content[1].text), structuredContent);
        const defaults = Object.entries(inputSchema.properties).filter(([, each]) => "default" in each);
        await call(client, name, Object.fromEntries(defaults.map(([key, each]) => [key, each.default])));
      }
    });

    test("the figures are the planted ones", async () => {
      const { structuredContent, content } = await call(client, "waste", { price: ["2"] });
      const rows = structuredContent.idle.map((row) => [row.workload, row.gpus, row.costPerMonth]);
      assert.deepEqual(rows, [["Pod/notebook", 1, 2 * 730]]);
      assert.match(content[0].text, /notebook/);
    });

    test("a long list comes a page at a time", async () => {
      const pages = [];
      for (const offset of [0, 10, 20]) {
        pages.push((await call(client, "inventory", { offset })).structuredContent.gpus);
      }
      assert.deepEqual(
        pages.map((page) => page.length),
        [10, 10, 4],
      );
      assert.equal(new Set(pages.flat().map(({ id }) => id)).size, 24);
    });

    test("errors reach the client", async () => {
      await assert.rejects(client.callTool({ name: "capture", arguments: {} }), { code: -32602 });
      const result = await client.callTool({ name: "forecast", arguments: { growth: "30" } });
      assert.equal(result.isError, true);
      assert.match(result.content[0].text, /30%/);
      await client.ping();
    });
  });
}

test("with --allow-dir, every tool takes files", async (t) => {
  const dump = objectsFile([node("other", 3)]);
  const client = await overStdio(...FILES, "--allow-dir", dirname(dump));
  t.after(() => client.close());
  for (const { name, inputSchema } of (await client.listTools()).tools) {
    assert.equal(inputSchema.properties.file.type, "array", name);
  }
  const { structuredContent } = await call(client, "inventory", { file: [basename(dump)] });
  assert.equal(structuredContent.summary.gpus, 3);
  assert.equal((await client.callTool({ name: "inventory", arguments: { file: [objects] } })).isError, true);
});

test("over HTTP it needs the token, and is limited by it", async (t) => {
  const server = await startServer(...FILES, "--listen-token-file", scratchFile("tokens", "t0ken lab\n"));
  t.after(server.stop);
  await assert.rejects(overHttp(server), { code: 401 });
  const client = await overHttp(server, { Authorization: "Bearer t0ken" });
  t.after(() => client.close());
  const result = await call(client, "waste");
  assert.equal(result.structuredContent.idle.length, 1);
  assert.doesNotMatch(JSON.stringify(result), /notebook/);
});
