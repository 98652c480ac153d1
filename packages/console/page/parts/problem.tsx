import type { VNode } from 'preact';
import { DeckardError, type DeckardErrorCode } from '#client';
import { isOutage } from '#client/errors';
import { inPlainWords } from '../plain-words.ts';
import { Text } from './text.tsx';

export const UNKNOWN_OUTCOME = 'The last request may or may not have taken effect.';

const ADVICE: Partial<Record<DeckardErrorCode, string>> = {
  unauthenticated:
    'Set DECKARD_URL, and DECKARD_TOKEN or your AWS credentials, then run "deckard console" and open the address that it prints.',
  permission_denied:
    'The console needs the right "admin". Run "deckard console" again with credentials that have it and have not expired. With a token for some prefixes only, search for a prefix and open it.',
  unavailable: 'Check that the server, or "deckard console", is running and can reach the queue.',
  unknown_route: 'Check DECKARD_URL, and that the deployment is as new as this console.',
  reader_locked: 'Stop that reader, or wait for its lease to end.',
  internal: "Look for the cause in the service's log.",
};

/** Nothing if there is no error. */
export function Problem({
  error,
  isOfChange,
}: {
  error: unknown;
  isOfChange?: boolean;
}): VNode | null {
  if (!error) return null;
  const advice = error instanceof DeckardError && ADVICE[error.code];
  return (
    <div class="problem" role="alert">
      <strong>
        <Text>{inPlainWords(error)}</Text>
      </strong>
      {isOfChange && isOutage(error) && <p>{UNKNOWN_OUTCOME}</p>}
      {advice && <p>{advice}</p>}
    </div>
  );
}
