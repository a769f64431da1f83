// The official client, over HTTP with two tokens and over standard input. Arguments: a link, the
// server's address, a token, a read-only one, and the binary.
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

const [link, origin, token, readOnly, command] = process.argv.slice(2);
const overHttp = (token) => new StreamableHTTPClientTransport(new URL("/mcp", origin), { requestInit: { headers: { authorization: `Bearer ${token}` } } });

async function use(transport, mayWrite) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  const call = async (name, given) => JSON.parse((await client.callTool({ name, arguments: given })).content[0].text);
  const names = (await client.listTools()).tools.map((tool) => tool.name);
  assert(names.includes("search_knowledge") && names.includes("generate_meeting_notes"));
  assert.equal(names.includes("save_link_knowledge"), mayWrite);
  assert.equal((await call("save_link_knowledge", { url: link })).title, mayWrite ? "Bread" : undefined);
  assert.equal((await call("edit_item", { item_id: 1, note: "tasty" })).ok, mayWrite);
  const found = await call("search_knowledge", { query: "how hot do I bake?" });
  assert.match(found.passages[0].text, /250 degrees/);
  assert.equal(found.sources[0].url, link);
  assert.match((await call("extract_web_page", { url: link })).file, /^# Bread/);
  await client.close();
}

(async () => {
  await use(overHttp(token), true);
  await use(overHttp(readOnly), false);
  await use(new StdioClientTransport({ command, args: ["mcp"], env: process.env }), true);
  await assert.rejects(use(overHttp("wrong"), true));
})();
