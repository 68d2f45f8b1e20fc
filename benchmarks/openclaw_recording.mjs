// Prints the milliseconds that OpenClaw 2026.6.1 takes to record each of the searches on stdin.
// usage: node openclaw_recording.mjs PACKAGE_FOLDER WORKSPACE < searches.json
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const [packageFolder, workspaceDir] = process.argv.slice(2);
const dist = join(packageFolder, "dist");
const bundles = readdirSync(dist).filter((name) => name.startsWith("short-term-promotion-") && name.endsWith(".js"));
const modules = await Promise.all(bundles.map((name) => import(pathToFileURL(join(dist, name)))));
// The bundler renames exports, so the function is known only by its own name.
const record = modules.flatMap(Object.values).find((value) => value?.name === "recordShortTermRecalls");

for (const { query, hits } of await json(process.stdin)) {
  const results = hits.map(({ path, start_line, text, score }) => ({
    source: "memory", path, startLine: start_line, endLine: start_line, snippet: text, score,
  }));
  const started = performance.now();
  await record({ workspaceDir, query, results });
  console.log(performance.now() - started);
}
