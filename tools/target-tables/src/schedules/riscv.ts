import { type Constant, packRows } from "../pack.js";
import { type DumpedModel, type DumpedResource, type DumpedTiming, type ScheduleDump, timingsIn } from "./dump.js";

/** GlobalISel's opcodes, and those of the vector extensions. */
const UNWANTED = /^(G_|(Pseudo)?(\w+_)?V)/;

const cyclesIn = ({ cycles, count }: DumpedResource): number => cycles / count;

export function riscvSchedules({ classOf, models: all }: ScheduleDump): Constant[] {
  const models = all.filter(({ classes }) => classes.length > 0);
  const pipes = new Map<DumpedModel, string[]>();
  // Of the resources that an instruction holds, the one that it holds longest sets its rate.
  const describe = ({ latency, resources }: DumpedTiming, model: DumpedModel): string => {
    const [tightest] = resources.toSorted((a, b) => cyclesIn(b) - cyclesIn(a));
    const names = [...new Set([...(pipes.get(model) ?? []), tightest.name])];
    pipes.set(model, names);
    return `${names.indexOf(tightest.name)},${Number(cyclesIn(tightest).toFixed(2))},${latency}`;
  };
  const timingsOf = (opcode: string): string => timingsIn(models, classOf[opcode], describe);
  const timings = Object.keys(classOf)
    .filter((name) => !UNWANTED.test(name))
    .sort()
    .map((name) => [name, timingsOf(name)] as const)
    .filter(([, text]) => /\d/.test(text));
  const describeModel = (model: DumpedModel, at: number): [string, string][] =>
    model.processors.map((name) => [name, `${at};${model.issueWidth};${model.window};${pipes.get(model)}`]);
  return [
    {
      name: "MODELS",
      comment: "Processor: the number of its scheduling model; its issue width; its window; its resources.",
      value: packRows(models.flatMap(describeModel)),
    },
    {
      name: "TIMINGS",
      comment: "Scalar opcode: for each model, `RESOURCE,CYCLES,LATENCY` or nothing.",
      value: packRows(timings),
    },
  ];
}
