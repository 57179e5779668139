import type { Plan, Statement } from "./plan.js";

/** Makes a plan smaller for as long as `fails` still holds for it. No single further step keeps it failing. */
export function shrinkPlan(plan: Plan, fails: (plan: Plan) => boolean): Plan {
  let smallest = plan;
  for (let improved = true; improved; ) {
    improved = false;
    for (const candidate of simplerPlans(smallest)) {
      if (!fails(candidate)) continue;
      smallest = candidate;
      improved = true;
      break;
    }
  }
  return smallest;
}

function* simplerPlans(plan: Plan): Generator<Plan> {
  for (const body of simplerBodies(plan.body)) yield { ...plan, body };
  if (plan.scatters) yield { ...plan, scatters: false };
  if (!plan.isKernel) yield { ...plan, isKernel: true };
  if (plan.cpu !== "gfx900") yield { ...plan, cpu: "gfx900" };
  if (plan.widest > 2) yield { ...plan, widest: plan.widest / 2 };
  for (const bank of ["sgpr", "vgpr"] as const) {
    if (plan.slack[bank] !== undefined) yield { ...plan, slack: { ...plan.slack, [bank]: undefined } };
  }
}

/** Without a run of statements, the longest first; then with one replaced by what it holds; then simpler inside. */
function* simplerBodies(body: readonly Statement[]): Generator<Statement[]> {
  for (let length = body.length; length > 0; length >>= 1) {
    for (let at = 0; at < body.length; at += length) yield body.toSpliced(at, length);
  }
  for (const [at, { bodies }] of body.entries()) {
    if (bodies.length > 0) yield [...body.slice(0, at), ...bodies.flat(), ...body.slice(at + 1)];
  }
  for (const [at, statement] of body.entries()) {
    for (const [which, inner] of statement.bodies.entries()) {
      for (const simpler of simplerBodies(inner)) {
        yield body.with(at, { ...statement, bodies: statement.bodies.with(which, simpler) });
      }
    }
  }
}
