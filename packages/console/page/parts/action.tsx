/** Buttons that change something. Each action returns a sentence that says what it did. */
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { refresh } from '../loading.ts';
import { Dialog } from './dialog.tsx';
import { announce } from './notices.tsx';
import { Problem } from './problem.tsx';

export interface ActionContext {
  /** What was typed into the dialog's field of this name. */
  field(name: string): string;
  /** `share` is from 0 to 1. */
  report(done: string, share: number): void;
  /** Aborts when the dialog is closed. */
  signal: AbortSignal;
}

/** For what is harmless, and so needs no confirming. */
export function Action({ label, run }: { label: string; run(): Promise<string> }): VNode {
  const [error, setError] = useState<unknown>();
  return (
    <>
      <button type="button" onClick={() => run().then(announce, setError).finally(refresh)}>
        {label}
      </button>
      {Boolean(error) && (
        <Dialog title={`${label} failed`} onClose={() => setError(undefined)}>
          <Problem error={error} />
          <footer>
            <button type="button" onClick={() => setError(undefined)}>
              Close
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}

interface FormProps {
  title: ComponentChildren;
  /** On the button that goes ahead. */
  verb: string;
  isDestructive?: boolean;
  isWide?: boolean;
  run(doing: ActionContext): Promise<string>;
  children: ComponentChildren;
}

/** Asks first, in a dialog that then shows the progress, or what went wrong. */
export function AskedAction({
  label,
  disabled,
  ...form
}: FormProps & { label: string; disabled?: boolean }): VNode {
  // Kept as it was when opened: what is carried out is what was asked, whatever a poll brings meanwhile.
  const [asked, setAsked] = useState<FormProps>();
  return (
    <>
      <button
        type="button"
        class={form.isDestructive ? 'danger' : undefined}
        disabled={disabled}
        onClick={() => setAsked(form)}
      >
        {label}
      </button>
      {asked && <Form {...asked} onClose={() => setAsked(undefined)} />}
    </>
  );
}

function Form({
  title,
  verb,
  isDestructive,
  isWide,
  run,
  children,
  onClose,
}: FormProps & { onClose(): void }): VNode {
  const [closing] = useState(() => new AbortController());
  const [isBusy, setBusy] = useState(false);
  const [progress, setProgress] = useState<{ done: string; share: number }>();
  const [error, setError] = useState<unknown>();
  useEffect(() => () => closing.abort(), []);

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (isBusy) return;
    const data = new FormData(event.currentTarget as HTMLFormElement);
    const { signal } = closing;
    setBusy(true);
    setError(undefined);
    try {
      const field = (name: string): string => String(data.get(name) ?? '');
      announce(await run({ field, report: (done, share) => setProgress({ done, share }), signal }));
      onClose();
    } catch (thrown) {
      if (signal.aborted) announce('Stopped. What was done so far stays done.');
      else setError(thrown);
    }
    setBusy(false);
    refresh();
  }

  return (
    <Dialog title={title} isWide={isWide} onClose={onClose}>
      <form onSubmit={submit}>
        {children}
        {progress && (
          <label>
            {progress.done}
            <progress value={progress.share} />
          </label>
        )}
        <Problem error={error} />
        <footer>
          <button type="button" onClick={onClose}>
            {isBusy ? 'Stop' : 'Cancel'}
          </button>
          <button
            type="submit"
            class={isDestructive ? 'main danger' : 'main'}
            aria-disabled={isBusy}
          >
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
