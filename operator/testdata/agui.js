// Runs a task with the official AG-UI client, which checks each event and their order. It approves what is asked.
import { HttpAgent } from "@ag-ui/client";

const [url, task, props] = process.argv.slice(2);
const agent = new HttpAgent({ url, threadId: "thread-1", initialMessages: [{ id: "1", role: "user", content: task }] });
const questions = [];
let error, result, resume;
do {
  ({ result } = await agent.runAgent({ forwardedProps: JSON.parse(props), resume }, {
    onRunErrorEvent: ({ event }) => { error = event.message; },
  }));
  questions.push(...agent.pendingInterrupts.map(({ message }) => message));
  resume = agent.pendingInterrupts.map(({ id }) => ({ interruptId: id, status: "resolved", payload: { approve: true } }));
} while (resume.length > 0);
console.log(JSON.stringify({ result, error, questions, messages: agent.messages, state: agent.state }));
