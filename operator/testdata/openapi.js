// Prints what a public validator finds in the OpenAPI document at each URL.
import { Validator } from "@seriousme/openapi-schema-validator";

const findings = [];
for (const url of process.argv.slice(2)) {
  const validator = new Validator();
  const { valid, errors } = await validator.validate(await (await fetch(url)).json());
  if (valid) validator.resolveRefs();
  findings.push(valid ? validator.version : JSON.stringify(errors));
}
console.log(JSON.stringify(findings));
