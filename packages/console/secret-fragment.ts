/** Comes before the secret in the console's link. A browser puts a fragment in no request or Referer header. */
export const SECRET_FRAGMENT = '#secret=';
