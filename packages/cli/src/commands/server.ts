import { parseArguments } from "../arguments.js";
import { usageError } from "../failure.js";
import { standardOutput } from "../files.js";
import { statusAsText } from "../server/status.js";

const NONE = "no server is running\n";

export async function run(args: readonly string[]): Promise<void> {
  // This is how ssara starts a worker.
  if (args[0] === "--work") return (await import("../server/work.js")).work();

  const { values, positionals } = parseArguments(args, { json: { type: "boolean" } }, ["status, start or stop"]);
  const [action] = positionals;
  if (values.json && action !== "status") throw usageError("--json belongs to 'ssara server status'");
  if (action === "start") return (await import("../server/start.js")).startServer();
  const { runningServers, stopServers } = await import("../server/control.js");
  if (action === "stop") {
    const stopped = await stopServers();
    standardOutput().write(stopped.map(({ pid }) => `server ${pid} has stopped\n`).join("") || NONE);
  } else if (action === "status") {
    const servers = await runningServers();
    const json = `${JSON.stringify({ servers }, null, 2)}\n`;
    standardOutput().write(values.json ? json : servers.map(statusAsText).join("") || NONE);
  } else throw usageError(`'ssara server' takes status, start or stop, not '${action}'`);
}
