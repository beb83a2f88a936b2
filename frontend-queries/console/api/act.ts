import type { RefusalFragment } from "#operations";
import { request, type Operation } from "./client";
import { refresh } from "./socket";

/** The keys of actions that got no answer. Trying one again reuses its key, so it cannot happen twice. */
const unanswered = new Map<string, string>();

export class Refused extends Error {}

/** Runs a mutation. A refusal is thrown, with the server's own words. */
export async function act<Result extends { error: RefusalFragment | null }, Input extends object>(
  operation: Operation<{ result: Result }, { input: Input }>,
  input: NoInfer<Input>,
): Promise<Result> {
  const attempt = JSON.stringify([operation.definitions[0], input]);
  const idempotencyKey = unanswered.get(attempt) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.set(attempt, idempotencyKey);
  const { result } = await request(operation, { input: { ...input, idempotencyKey } });
  unanswered.delete(attempt);
  refresh();
  if (result.error) throw new Refused(result.error.message);
  return result;
}
