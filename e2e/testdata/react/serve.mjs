// Serves this folder with Vite's development server, and prints its address.
import react from "@vitejs/plugin-react";
import { createServer } from "vite";

const server = await createServer({ plugins: [react()], cacheDir: ".cache/node_modules/.vite", logLevel: "error", server: { host: "127.0.0.1", port: 0 } });
await server.listen();
console.log(server.resolvedUrls.local[0]);
