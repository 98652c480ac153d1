import { isIPv4 } from 'node:net';

/** Takes a name or an address; an IPv6 one with or without its brackets. */
export function isLoopback(host: string): boolean {
  const isLoopbackV4 = isIPv4(host) && host.startsWith('127.');
  return isLoopbackV4 || ['localhost', '::1', '[::1]'].includes(host.toLowerCase());
}
