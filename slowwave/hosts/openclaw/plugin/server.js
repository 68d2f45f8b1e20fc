// Asks slowwave's server, over a socket in its home. No message goes into a command line or over the network.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { lstatSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";

const PATIENCE_MS = 500;
// No turn waits for the call that marks the news as told.
const TOLD_PATIENCE_MS = 20_000;
const LONGEST_MESSAGE = 20_000;
const DAY_MS = 24 * 3600 * 1000;
const MINUTE_MS = 60 * 1000;
const NOT_RUNNING =
  "slowwave is not running, so its nightly upkeep has stopped. It starts again by itself unless you ran " +
  "`slowwave down`. `slowwave up` starts it now.";

let lastStart = 0;

async function post({ socket }, path, body, patience) {
  const socketPath = realpathSync(socket);
  if (lstatSync(dirname(socketPath)).uid !== process.geteuid()) throw new Error(`${socketPath} is someone else's`);
  const options = { socketPath, path, method: "POST", agent: false, signal: AbortSignal.timeout(patience) };
  const sent = request({ ...options, headers: { "content-type": "application/json" } });
  sent.on("error", () => {}); // The promises below report it.
  const [response] = await once(sent.end(JSON.stringify(body)), "response");
  const answer = await json(response);
  return response.statusCode === 200 ? answer : {};
}

/** A long message keeps its two ends, where people say what they want. */
function shortened(message) {
  const half = LONGEST_MESSAGE / 2;
  const kept = message.length > LONGEST_MESSAGE ? `${message.slice(0, half)} ${message.slice(-half)}` : message;
  return kept.toWellFormed();
}

/** Starts slowwave in the background if a reboot or a crash ended it. After `down`, the command does nothing. */
export function autostart({ command: [program, ...start], home }) {
  if (Date.now() - lastStart < MINUTE_MS) return;
  lastStart = Date.now();
  const options = { env: { ...process.env, SLOWWAVE_HOME: home }, detached: true, stdio: "ignore" };
  spawn(program, [...start, "autostart"], options)
    .on("error", () => {}) // The owner hears that slowwave is not running.
    .unref();
}

/**
 * Returns the context for a message, the news for the owner, and a function to call once the news has been shown.
 * If slowwave is down, the news says so once a day. If it is only slow, there is nothing.
 */
export async function additionFor(config, folder, message) {
  const toldDown = join(folder, ".slowwave", "told-down");
  try {
    const turn = { folder, message: shortened(message), news: true };
    const { context, news, through } = await post(config, "/turn", turn, PATIENCE_MS);
    rmSync(toldDown, { force: true });
    return { context, news, markTold: () => post(config, "/told", { folder, through }, TOLD_PATIENCE_MS) };
  } catch (error) {
    if (error.name === "AbortError" || error.code === "ECONNRESET") return {};
    autostart(config);
    const isTold = Date.now() - (statSync(toldDown, { throwIfNoEntry: false })?.mtimeMs ?? 0) < DAY_MS;
    return isTold ? {} : { news: NOT_RUNNING, markTold: () => writeFileSync(toldDown, "") };
  }
}
