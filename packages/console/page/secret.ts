/** The secret of `deckard console`. It is in localStorage, since a cookie would go to every port of this host. */
import { SECRET_FRAGMENT } from '../secret-fragment.ts';

const KEY = 'secret';

/** Takes it out of the address, so that a view can be shared without it. */
function takeSecret(): boolean {
  if (!location.hash.startsWith(SECRET_FRAGMENT)) return false;
  localStorage.setItem(KEY, encodeURIComponent(location.hash.slice(SECRET_FRAGMENT.length)));
  history.replaceState(null, '', '#/');
  return true;
}

export function watchForSecret(): void {
  takeSecret();
  // A new link that is pasted into an open tab does not load the page again by itself.
  addEventListener('hashchange', () => takeSecret() && location.reload());
}

export const fetchWithSecret: typeof fetch = (url, init) => {
  const headers = new Headers(init?.headers);
  const secret = localStorage.getItem(KEY);
  if (secret) headers.set('authorization', `Bearer ${secret}`);
  return fetch(url, { ...init, headers });
};
