// Launches a server with the official SDK's client, makes some calls and prints their results.
// Usage: node repo_client.mjs CALLS COMMAND [ARG…], where CALLS is JSON: {tool: arguments}.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [calls, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "repo-test", version: "1" });
// The transport passes on only a few variables, such as HOME and PATH, unless given others.
const env = { CONTEXTD_HOME: process.env.CONTEXTD_HOME, GORACE: process.env.GORACE };
await client.connect(new StdioClientTransport({ command, args, env }));

const { tools } = await client.listTools();
const results = {};
for (const [name, parameters] of Object.entries(JSON.parse(calls))) {
  const { content } = await client.callTool({ name, arguments: parameters });
  results[name] = content.map((block) => block.text).join("\n");
}
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results }));
