// Uses server-everything through the official TypeScript client, and prints all that the client sees.
// Usage: node client.cjs COMMAND ARGS..., or node client.cjs http|sse URL
const sdk = (part) => require(require.resolve(`@modelcontextprotocol/sdk/${part}.js`, { paths: [process.env.MCPVET_LIVE_NODE_MODULES] }));
const types = sdk("types");
const [first, ...rest] = process.argv.slice(2);

function openTransport() {
  if (first === "http") return new (sdk("client/streamableHttp").StreamableHTTPClientTransport)(new URL(rest[0]));
  if (first === "sse") return new (sdk("client/sse").SSEClientTransport)(new URL(rest[0]));
  return new (sdk("client/stdio").StdioClientTransport)({ command: first, args: rest, stderr: "inherit" });
}

async function show(what, promise) {
  console.log(what, JSON.stringify(await promise.catch((error) => error.message)));
}

async function main() {
  const client = new (sdk("client/index").Client)({ name: "test", version: "1" }, { capabilities: { roots: {}, sampling: {}, elicitation: {} } });
  client.setRequestHandler(types.ListRootsRequestSchema, () => ({ roots: [] }));
  client.setRequestHandler(types.CreateMessageRequestSchema, () => ({ model: "m", role: "assistant", content: { type: "text", text: "sampled" } }));
  client.setRequestHandler(types.ElicitRequestSchema, () => ({ action: "decline" }));
  await client.connect(openTransport());
  const call = (name, args, options) => show(name, client.callTool({ name, arguments: args }, undefined, options));

  console.log("instructions", JSON.stringify(client.getInstructions()));
  await call("echo", { message: "before any listing" });
  await show("tools", client.listTools());
  await show("prompts", client.listPrompts());
  await show("templates", client.listResourceTemplates());
  await show("prompt", client.getPrompt({ name: "simple-prompt" }));
  await show("completion", client.complete({ ref: { type: "ref/prompt", name: "completable-prompt" }, argument: { name: "department", value: "E" } }));
  await show("resource", client.readResource({ uri: "demo://resource/dynamic/text/1" }).then((read) => read.contents[0].uri));
  await call("get-tiny-image", {});
  await call("trigger-sampling-request", { prompt: "p" });
  await call("trigger-elicitation-request", {});
  const onprogress = (notice) => notice.progress === 1 && console.log("progress");
  await call("trigger-long-running-operation", { duration: 0.6, steps: 2 }, { onprogress });
  await call("trigger-long-running-operation", { duration: 0.5, steps: 1 }, { signal: AbortSignal.timeout(100) });
  await show("ping", client.ping());
  await client.close();
}

main();
