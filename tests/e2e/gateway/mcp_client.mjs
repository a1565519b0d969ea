// Drives askq with the official SDK's client. Standard input holds {command, url, key, calls};
// standard output gets what each transport and protocol generation made of the calls.
import { text } from "node:stream/consumers";
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { command, url, key, calls } = JSON.parse(await text(process.stdin));

const requestInit = { headers: { Authorization: `Bearer ${key}` } };
const transports = {
  stdio: () => new StdioClientTransport({ command, args: ["mcp"], env: process.env }),
  http: () => new StreamableHTTPClientTransport(new URL(url), { requestInit }),
  sse: () => new SSEClientTransport(new URL(`${url}/sse`), { requestInit }),
};
const generations = {
  handshake: {},
  stateless: { versionNegotiation: { mode: { pin: "2026-07-28" } } },
};

async function converse(transport, options) {
  const client = new Client({ name: "askq-tests", version: "1" }, options);
  await client.connect(transport);
  const version = client.getNegotiatedProtocolVersion();
  const { tools } = await client.listTools();
  const results = {};
  const progress = [];
  // The SDK's `onprogress` loses the steps that it reads in one piece with the result.
  client.setNotificationHandler("notifications/progress", ({ params: { progressToken, ...step } }) => {
    if (progressToken === "steps") progress.push(step);
  });
  await client.callTool({ ...calls.ask, _meta: { progressToken: "steps" } });
  for (const [label, call] of Object.entries(calls)) {
    results[label] = await client.callTool(call).catch((error) => ({ code: error.code }));
  }
  await client.close();
  return { version, tools, results, progress };
}

const seen = {};
for (const [carrier, transport] of Object.entries(transports)) {
  for (const [generation, options] of Object.entries(generations)) {
    if (carrier === "sse" && generation === "stateless") continue;
    seen[`${carrier} ${generation}`] = await converse(transport(), options);
  }
}
console.log(JSON.stringify(seen));
