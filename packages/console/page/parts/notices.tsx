/** Says how the last action went. */
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Text } from './text.tsx';

const SHOWN_MS = 8000;

let show: (text: string) => void = () => {};

export const announce = (text: string): void => show(text);

export function Notices(): VNode {
  const [notice, setNotice] = useState({ text: '' });
  show = (text) => setNotice({ text });
  useEffect(() => {
    const timer = notice.text && setTimeout(() => show(''), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div class="notices" role="status">
      {notice.text && <Text>{notice.text}</Text>}
    </div>
  );
}
