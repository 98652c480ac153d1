/**
 * Each request of a client names the version of the API that it was written for, and a service that has an
 * earlier one refuses it before doing anything. A service from before there were versions does that too, as
 * it refuses any field that it does not know.
 */

/** Raise it once in each release whose client relies on something new in the service. */
export const API_VERSION = 3;

export const VERSION_FIELD = 'api_version';

export const SERVICE_TOO_OLD =
  'the service is older than this client, and has done nothing; upgrade the service first';
