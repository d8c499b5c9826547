// Fails unless standard input is a HAR by the public schema.
import { json } from "node:stream/consumers";
import validator from "har-validator";

await validator.har(await json(process.stdin)).catch((error) => {
  console.error(JSON.stringify(error.errors));
  process.exit(1);
});
