import assert from "node:assert/strict";
import { before, test } from "node:test";
import { dailySeries, idleHistoryFile, node, objectsFile, pod } from "../support/fleets.mjs";
import { requirePackage } from "../support/packages.mjs";
import { flavor, queue, waitingWorkload } from "../support/queues.mjs";
import { scratchFile, startServer } from "../support/server.mjs";

const SwaggerParser = requirePackage("@apidevtools/swagger-parser");
const Ajv = requirePackage("ajv/dist/2020.js");

// These answer with no parameter. `explain` needs a job, and `trend` a request rate or a series.
const PLAIN_COMMANDS = [
  "status",
  "inventory",
  "waste",
  "forecast",
  "simulate",
  "quota",
  "replay",
  "plan/quotas",
  "plan/mig",
  "plan/alerts",
  "assess",
  "diff",
  "cpu",
  "doctor",
];
const COMMANDS = [...PLAIN_COMMANDS, "explain", "trend"];
const QUERIES = [
  ...PLAIN_COMMANDS,
  "inventory?limit=1&offset=1",
  "inventory?state=error&history=true&window=1h",
  "inventory?search=nothing-has-this",
  "waste?spread=true&window=2h&limit=1&list=teams",
  "waste?namespace=absent&window=1h",
  "forecast?growth=200%25&temporary=true&qps=100&qpsPerGpu=5&limit=5",
  "forecast?growth=0%25&utilization=50%25&vramUsed=10%25",
  "forecast?method=linear",
  "forecast?growth=80%25&historyOf=first&take=none",
  "quota?namespace=nlp&window=1h&limit=1",
  "plan/alerts?kind=PrometheusRule&ruleLabel=a%3Db",
  "doctor?limit=0",
];
const POST_ONLY = [
  "apply",
  "submit",
  "steps",
  "manifest",
  "series",
  "add",
  "snapshot",
  "profile",
  "base",
  "allocations",
  "trace",
  "nodesFile",
  "quotas",
];
const NEED_JOBS = ["replay", "plan/quotas"];
const WEEK = "waste?window=7d";
const SMALL_QUERIES = [...QUERIES, "inventory?history=true", WEEK, "waste?month=last"];

const ajv = new Ajv({ allErrors: true, allowUnionTypes: true });
let api;

/** So that a field which the schema does not list fails. */
function closed(schema) {
  const copy = { ...schema };
  if (schema.items) copy.items = closed(schema.items);
  if (!schema.properties) return copy;
  const properties = Object.entries(schema.properties).map(([name, each]) => [name, closed(each)]);
  return { ...copy, properties: Object.fromEntries(properties), additionalProperties: false };
}

const validators = new Map();

async function checkedReply(server, query, options = {}) {
  const reply = await fetch(`${server.url}/api/v1/${query}`, options);
  const { responses } = api.paths[`/api/v1/${query.split("?")[0]}`].get;
  const { schema } = (responses[reply.status] ?? responses.default).content["application/json"];
  if (!validators.has(schema)) validators.set(schema, ajv.compile(closed(schema)));
  const [validate, body] = [validators.get(schema), await reply.json()];
  validate(body);
  const faults = (validate.errors ?? []).map(
    ({ instancePath, message, params }) =>
      `${query}: ${instancePath.replace(/\d+/g, "*")} ${message} ${params.additionalProperty ?? ""}`,
  );
  return { status: reply.status, body, faults };
}

async function checkReplies(t, flags, queries) {
  const server = await startServer(...flags);
  t.after(server.stop);
  const replies = {};
  for (const query of queries) replies[query] = await checkedReply(server, query);
  assert.deepEqual([...new Set(Object.values(replies).flatMap(({ faults }) => faults))], []);
  assert.deepEqual(
    queries.filter((query) => replies[query].status === 400),
    [],
  );
  return replies;
}

function scrapeFile(...series) {
  const lines = series.map(([name, host, labels, value]) => {
    const all = { gpu: "0", UUID: `GPU-${host}-0`, Hostname: host, ...labels };
    const pairs = Object.entries(all).map(([key, text]) => `${key}="${text}"`);
    return `DCGM_FI_${name}{${pairs}} ${value}\n`;
  });
  return scratchFile("dcgm.prom", lines.join(""));
}

function changedNode(name, labels, capacity) {
  const item = node(name, 1);
  item.metadata.labels = labels && { ...item.metadata.labels, ...labels };
  Object.assign(item.status, { capacity, allocatable: capacity });
  return item;
}

before(async () => {
  const server = await startServer("-f", objectsFile([node("a", 1)]));
  const document = await (await fetch(`${server.url}/api/openapi.json`)).json();
  await server.stop();
  api = await SwaggerParser.validate(document, { resolve: { external: false } });
});

test("the document is valid, and has every command by GET and POST", () => {
  assert.match(api.openapi, /^3\.1\./);
  assert.deepEqual(Object.keys(api.paths).sort(), COMMANDS.map((name) => `/api/v1/${name}`).sort());
  for (const { get, post } of Object.values(api.paths)) {
    const { properties } = post.requestBody.content["application/json"].schema;
    assert.deepEqual(
      get.parameters.map(({ name, schema }) => [name, schema]),
      Object.entries(properties).filter(([name]) => !POST_ONLY.includes(name)),
    );
    assert.deepEqual(get.responses, post.responses);
  }
});

test("replies about the demo match it", async (t) => {
  const ofJobs = [
    "explain?workload=JobSet/pretrain-encoder",
    "explain?workload=JobSet/pretrain-vit&namespace=vision&limit=1",
    "simulate?setQuota=nlp:a100:nvidia.com/gpu%3D24",
  ];
  const ofTraffic = [
    "trend",
    "forecast?horizon=7d&historyOf=first",
    "forecast?without=cluster%3Dprod-eu-west",
  ];
  const replies = await checkReplies(t, ["--demo"], [...QUERIES, ...ofJobs, ...ofTraffic, WEEK]);
  assert.deepEqual([...new Set(Object.values(replies).map(({ status }) => status))], [200]);
  assert.ok(replies[WEEK].body.oversized);
  assert.deepEqual(
    ["forecast", "forecast?method=linear"].map((query) => replies[query].body.method),
    ["workload", "linear"],
  );
});

test("the trend of a posted series matches it", async (t) => {
  const server = await startServer("-f", objectsFile([node("a", 1)]));
  t.after(server.stop);
  const { status, body, faults } = await checkedReply(server, "trend", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ series: dailySeries() }),
  });
  assert.deepEqual([status, faults, body.kind], [200, [], "Trend"]);
  assert.ok(Math.abs(body.peak.value - 150) < 5, `the peak is ${body.peak.value}`);
});

const holder = pod("p", "a");
const MIG = { GPU_I_ID: "1", GPU_I_PROFILE: "3g.40gb" };
// Each has its files, and a check that it reaches the part of the schema that it is for.
const FLEETS = {
  "no telemetry": [
    () => [objectsFile([node("a", 2), holder])],
    ({ inventory }) => inventory.body.gpus[0].utilization === null,
  ],
  "no GPUs": [
    () => [objectsFile([changedNode("a", undefined, { cpu: "4" })])],
    ({ inventory }) => inventory.body.summary.gpus === 0,
  ],
  "no nodes": [() => [idleHistoryFile(holder)], ({ waste }) => waste.body.idle.length === 1],
  "a GPU with no name or model": [
    () => [scratchFile("smi.csv", "uuid, utilization.gpu [%]\nGPU-1, 3 %\n")],
    ({ inventory }) => inventory.body.gpus[0].model === null,
  ],
  "telemetry that matches no node": [
    () => [objectsFile([node("a", 2), holder]), idleHistoryFile(pod("q", "unlisted"))],
    ({ inventory }) => inventory.body.unmatched.length === 1,
  ],
  "MIG, sharing and faults": [
    () => [
      objectsFile([
        changedNode("mig", { "nvidia.com/mig.strategy": "mixed" }, { "nvidia.com/mig-3g.40gb": "2" }),
        changedNode("shared", { "nvidia.com/gpu.replicas": "4" }, { "nvidia.com/gpu": "4" }),
        ...[node("a", 1), node("sick", 1), holder, pod("x", "shared"), pod("y", "shared"), pod("z", "sick")],
      ]),
      idleHistoryFile(holder),
      scrapeFile(
        ["PROF_GR_ENGINE_ACTIVE", "mig", MIG, 0.5],
        ["DEV_GPU_UTIL", "shared", {}, 30],
        ["DEV_XID_ERRORS", "sick", {}, 79],
      ),
    ],
    ({ inventory }) =>
      inventory.body.summary.error === 1 &&
      inventory.body.gpus.map(({ type }) => type).join() === "FULL,MIG,TS,FULL",
  ],
};

for (const [name, [files, isReached]] of Object.entries(FLEETS)) {
  test(`replies match it with ${name}`, async (t) => {
    const flags = files().flatMap((file) => ["-f", file]);
    assert.ok(isReached(await checkReplies(t, flags, SMALL_QUERIES)));
  });
}

test("simulations match it, with every list filled", async (t) => {
  const object = (apiVersion, kind, name, spec, metadata) => ({
    apiVersion,
    kind,
    metadata: { name, ...metadata },
    spec,
  });
  const kueue = (...fields) => object("kueue.x-k8s.io/v1beta2", ...fields);
  const quota = { name: "nvidia.com/gpu", nominalQuota: 1 };
  const clusterQueue = (name) =>
    kueue("ClusterQueue", name, {
      namespaceSelector: {},
      preemption: { withinClusterQueue: "LowerPriority" },
      resourceGroups: [{ coveredResources: [quota.name], flavors: [{ name: "h100", resources: [quota] }] }],
    });
  const template = { spec: pod("p").spec };
  const workload = (name, priority) =>
    kueue("Workload", name, { queueName: "main", priority, podSets: [{ template }] }, { namespace: "ml" });
  const rack = { "example.com/rack": "r" };
  const pool = { limits: { nodes: 3 }, template: { spec: { requirements: [] } } };
  const cluster = objectsFile([
    changedNode("a", { ...rack, "karpenter.sh/nodepool": "gpu" }, { [quota.name]: "1", pods: "9" }),
    changedNode("b", rack, { [quota.name]: "1", pods: "9" }),
    holder,
    object("karpenter.sh/v1", "NodePool", "gpu", pool),
    kueue("Topology", "racks", { levels: [{ nodeLabel: "example.com/rack" }] }),
    kueue("ResourceFlavor", "h100", { nodeLabels: rack, topologyName: "racks" }),
    kueue("LocalQueue", "main", { clusterQueue: "ml" }, { namespace: "ml" }),
    ...["ml", "old"].map(clusterQueue),
  ]);
  const server = await startServer("-f", cluster);
  t.after(server.stop);
  const simulate = async (change) => {
    const headers = { "Content-Type": "application/json" };
    const reply = await checkedReply(server, "simulate", {
      method: "POST",
      headers,
      body: JSON.stringify(change),
    });
    assert.deepEqual([reply.status, reply.faults], [200, []]);
    return reply.body;
  };

  const replicas = object("apps/v1", "Deployment", "chat", { replicas: 5, template });
  const changed = await simulate({
    apply: [JSON.stringify(["ml", "new"].map(clusterQueue))],
    prune: true,
    submit: [JSON.stringify([workload("first", 0), replicas])],
    drain: ["a"],
  });
  const [{ podSets }] = changed.started;
  const [{ newNodes, reasonsAtLimit }] = changed.waiting;
  for (const list of [
    changed.preempted,
    changed.nodePools,
    podSets[0].topology.domains,
    newNodes,
    reasonsAtLimit,
  ]) {
    assert.ok(list.length > 0);
  }
  assert.ok(["before", "after"].every((side) => changed.queues.some((row) => row[side] === null)));

  const steps = [{ submit: workload("low", 0) }, { submit: workload("high", 1) }];
  const played = await simulate({ steps: JSON.stringify({ steps }) });
  assert.equal(played.steps[1].preempted[0].name, "low");
});

test("an explanation matches it, with jobs ahead and the cluster's own words", async (t) => {
  const jobs = ["a", "b"].map((name) => waitingWorkload(name, "ml", 2, "insufficient unused quota"));
  const file = objectsFile([...flavor("h100", 8), ...queue("ml", { h100: 1 }), pod("p", "h100-1"), ...jobs]);
  const query = "explain?workload=Workload/b";
  const { body } = (await checkReplies(t, ["-f", file], ["quota", query]))[query];
  for (const list of ["ahead", "statements", "reasonsAlone", "remedies"])
    assert.ok(body[list].length > 0, list);
});

test("a result that cannot be judged matches it", async (t) => {
  const flags = ["-f", objectsFile([node("a", 2), holder])];
  const { forecast } = await checkReplies(t, flags, ["forecast"]);
  assert.ok(forecast.body.unjudged.remedy);
});

test("errors and a limited viewer's replies match it", async (t) => {
  const files = ["-f", objectsFile([node("a", 2), holder]), "-f", idleHistoryFile(holder)];
  const server = await startServer(...files, "--listen-token-file", scratchFile("tokens", "t0ken lab\n"));
  t.after(server.stop);
  const headers = { Authorization: "Bearer t0ken" };
  for (const [status, query, options] of [
    ...PLAIN_COMMANDS.map((command) => [NEED_JOBS.includes(command) ? 503 : 200, command, { headers }]),
    [400, "explain?workload=pod/p&namespace=ml", { headers }],
    [400, "waste?window=soon", { headers }],
    [401, "waste", {}],
    [403, "waste", { headers: { ...headers, Origin: "http://other.example" } }],
    [415, "waste", { headers, method: "POST", body: "a=b" }],
  ]) {
    const reply = await checkedReply(server, query, options);
    assert.deepEqual([reply.status, reply.faults], [status, []], query);
  }
});
