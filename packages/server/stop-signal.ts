/** Resolves at SIGINT or SIGTERM. */
export function stopSignal(): Promise<unknown> {
  // The listeners stay: Ctrl-C reaches this process twice, from the terminal and through npm.
  return new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}
