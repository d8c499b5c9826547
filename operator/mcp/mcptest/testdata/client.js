// The official TypeScript client, driven by lines of JSON: {id, method, params} in; {id, result}, {id, error} and
// {event, value} out. Its one argument says how to connect.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const options = JSON.parse(process.argv[2]);
const send = (message) => console.log(JSON.stringify(message));
const client = new Client({ name: "Test client", version: "1" }, { capabilities: options.Elicits ? { elicitation: {} } : {} });

let transport, answer;
if (options.Command) {
  const [command, ...args] = options.Command;
  transport = new StdioClientTransport({ command, args, env: process.env, stderr: "pipe" });
  createInterface(transport.stderr).on("line", (value) => send({ event: "stderr", value }));
} else {
  const headers = options.Token ? { Authorization: `Bearer ${options.Token}` } : {};
  transport = new StreamableHTTPClientTransport(new URL(options.URL), { requestInit: { headers } });
}
if (options.Elicits) {
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    send({ event: "question", value: params.message });
    return new Promise((resolve) => (answer = resolve));
  });
}

let latest;
const methods = {
  connect: () => client.connect(transport).then(() => transport.sessionId ?? ""),
  callTool(params) {
    latest = new AbortController();
    const onprogress = ({ message }) => send({ event: "progress", value: message });
    return client.callTool(params, undefined, { signal: latest.signal, onprogress, timeout: 300_000 });
  },
  cancel: () => latest.abort("the test changed its mind"),
  answer: (action) => answer({ action }),
  terminateSession: () => transport.terminateSession(),
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  Promise.resolve()
    .then(() => (methods[method] ?? client[method].bind(client))(params ?? undefined))
    .then(
      (result) => send({ id, result }),
      (error) => send({ id, error: String(error) }),
    );
}
await client.close();
