/** Waits for `work` to settle, but for no longer than `ms` or until `signal` aborts. */
export async function waitFor(
  work: Promise<unknown>,
  { ms, signal }: { ms?: number; signal?: AbortSignal },
): Promise<void> {
  if (signal?.aborted) return;
  const { promise, resolve } = Promise.withResolvers<unknown>();
  const timer = ms === undefined ? undefined : setTimeout(resolve, ms);
  signal?.addEventListener("abort", resolve);
  work.then(resolve, resolve);
  await promise;
  clearTimeout(timer);
  signal?.removeEventListener("abort", resolve);
}
