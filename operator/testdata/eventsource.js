// Reads a run as Xpert AI's client does: a POST through the fetch option, ending on the substring "done".
import { EventSource } from "eventsource";

const [url, body] = process.argv.slice(2);
const messages = [];
const source = new EventSource(url, {
  fetch: (input, init) => fetch(input, { ...init, method: "POST", body, headers: { ...init.headers, "Content-Type": "application/json" } }),
});
source.onerror = (error) => {
  console.error(error);
  process.exit(1);
};
source.onmessage = ({ data }) => {
  messages.push(JSON.parse(data));
  if (data.includes("done")) {
    source.close();
    console.log(JSON.stringify(messages));
  }
};
