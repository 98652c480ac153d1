import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

const NEXT: Record<string, string> = { auto: 'dark', dark: 'light', light: 'auto' };

export function ThemeButton(): VNode {
  const [theme, setTheme] = useState(() => localStorage.getItem('theme') ?? 'auto');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);
  return (
    <button type="button" onClick={() => setTheme(NEXT[theme] ?? 'auto')}>
      Theme: {theme}
    </button>
  );
}
