// `openclaw slowwave-editor AGENT` asks that agent's model the request on stdin, and prints the answer.
// The call is no conversation: it has no tools, memory or transcript, whichever runtime serves the model.
// A line on stderr reports the tokens that it used, or why it failed.
import { text } from "node:stream/consumers";

const COMMAND = { name: "slowwave-editor", description: "Ask an agent's model for slowwave", hasSubcommands: false };
// slowwave ends the command at its own time limit, so this is only the most that a timer can hold.
const TIMEOUT_MS = 2 ** 31 - 1;

const report = (fields) => process.stderr.write(`\n${COMMAND.name}: ${JSON.stringify(fields)}\n`);

async function ask(api, agentId) {
  try {
    const { text: answer, usage } = await api.runtime.llm.complete({
      agentId,
      purpose: "slowwave.editor",
      systemPrompt: "Follow the instructions in the JSON request.",
      messages: [{ role: "user", content: await text(process.stdin) }],
      execution: { mode: "isolated-agent-runtime", timeoutMs: TIMEOUT_MS },
    });
    process.stdout.write(`${answer}\n`);
    const { inputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0, outputTokens } = usage ?? {};
    report({ tokens_in: inputTokens + cacheReadTokens + cacheWriteTokens, tokens_out: outputTokens });
  } catch (error) {
    const causes = [error, error.cause, error.cause?.cause].filter(Boolean);
    const status = causes.find((cause) => Number.isInteger(cause.status))?.status;
    const labels = causes.flatMap((cause) => [cause.code, cause.errorType]).filter(Boolean);
    report({ status, labels: labels.join(" "), message: causes.at(-1).message });
    process.exitCode = 1;
  }
}

export function registerEditor(api) {
  const register = ({ program }) =>
    program
      .command(`${COMMAND.name} <agent>`)
      .description(COMMAND.description)
      .action((agentId) => ask(api, agentId));
  api.registerCli(register, { descriptors: [{ ...COMMAND, machineOutput: () => true }] });
}
