import type { ComponentChildren, VNode } from 'preact';
import { clockTime, grouped, isTime, relative } from '../format.ts';

/** Characters that would be invisible, or turn the text around them. */
const HIDDEN = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\ufeff]|^\p{Zs}|\p{Zs}$/gu;

const escaped = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Users' text. */
export function Text({ children }: { children: string }): VNode {
  return <bdi>{children.replace(HIDDEN, escaped)}</bdi>;
}

export function Link({ to, children }: { to: string; children: string }): VNode {
  return (
    <a href={to}>
      <Text>{children}</Text>
    </a>
  );
}

export function Code({ children }: { children: string }): VNode {
  return (
    <code>
      <Text>{children}</Text>
    </code>
  );
}

export function Time({ atMs, inFull }: { atMs: number; inFull?: boolean }): VNode {
  return (
    <time dateTime={new Date(atMs).toISOString()} title={clockTime(atMs)}>
      {inFull ? `${clockTime(atMs)} (${relative(atMs)})` : relative(atMs)}
    </time>
  );
}

export function Score({ score, inFull }: { score: number; inFull?: boolean }): VNode {
  return isTime(score) ? <Time atMs={score} inFull={inFull} /> : <span>{score}</span>;
}

export function Count({ of }: { of: number }): VNode {
  return <span class={of === 0 ? 'faint' : undefined}>{grouped(of)}</span>;
}

export function CountCell({ of }: { of: number }): VNode {
  return (
    <td class="number">
      <Count of={of} />
    </td>
  );
}

export function Badge({
  kind,
  children = kind,
}: {
  kind: string;
  children?: ComponentChildren;
}): VNode {
  return <span class={`badge ${kind}`}>{children}</span>;
}
