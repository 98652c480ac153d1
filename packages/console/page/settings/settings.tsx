import type { VNode } from 'preact';
import { prefixOf } from '#contract/prefix';
import type { NamedSetting } from '#contract/settings';
import { type Loaded, useLoaded } from '../loading.ts';
import { Action, type ActionContext, AskedAction } from '../parts/action.tsx';
import { Text } from '../parts/text.tsx';
import { linkTo } from '../route.ts';
import { type Configuration, deckard, type Scope } from '../service.ts';
import { PREFIX_FIELDS, QUEUE_FIELDS, shown, shownDefault, typed } from './fields.ts';

export interface Levels {
  own: Configuration;
  /** The settings of the queue's prefix. A prefix inherits none. */
  inherited?: Configuration;
}

interface Props {
  scope: Scope;
  levels: Levels;
}

const SETTINGS_POLL_MS = 30_000;

export function useSettings(scope: Scope): Loaded<Levels> {
  const scopes = 'queue' in scope ? [scope, { queuePrefix: prefixOf(scope.queue) }] : [scope];
  return useLoaded(
    scope,
    async (signal) => {
      const [own, inherited] = await Promise.all(
        scopes.map((each) => deckard.getQueue(each, { signal })),
      );
      return { own: own?.configuration as Configuration, inherited: inherited?.configuration };
    },
    SETTINGS_POLL_MS,
  );
}

export function PauseButton({ scope, levels }: Props): VNode {
  const paused = !levels.own.paused;
  async function run(): Promise<string> {
    await deckard.editQueue({ ...scope, configuration: { paused } });
    if (paused) return 'Paused. Workers get nothing new.';
    return levels.inherited?.paused
      ? 'The queue is resumed, but its prefix is still paused.'
      : 'Resumed.';
  }
  return <Action label={paused ? 'Pause' : 'Resume'} run={run} />;
}

export function Settings({ scope, levels: { own, inherited } }: Props): VNode {
  const fields = 'queue' in scope ? QUEUE_FIELDS : PREFIX_FIELDS;
  const otherwise = (field: NamedSetting): string => shown(field, inherited) || shownDefault(field);

  async function save(doing: ActionContext): Promise<string> {
    // What is shown may be rounded, so a field that was left alone is not sent.
    const changed = fields.filter((field) => doing.field(field.name) !== shown(field, own));
    const edits = changed.map((field) => [field.name, typed(field, doing.field(field.name))]);
    await deckard.editQueue({ ...scope, configuration: Object.fromEntries(edits) });
    return changed.length > 0 ? 'Saved the settings.' : 'Nothing was changed.';
  }

  return (
    <section aria-label="Settings">
      <header class="title">
        <h2>Settings</h2>
        <AskedAction label="Edit settings" title="Settings" verb="Save" isWide run={save}>
          <p class="faint">
            An empty field{' '}
            {inherited ? "takes the prefix's value, or else the default" : 'takes the default'}. A
            lower “Most messages”, and limits on dead letters, can delete what is there.
          </p>
          <div class="fields">
            {fields.map((field) => (
              <Input
                key={field.name}
                field={field}
                value={shown(field, own)}
                otherwise={otherwise(field)}
              />
            ))}
          </div>
        </AskedAction>
      </header>
      <dl class="card settings">
        {fields.map((field) => (
          <div key={field.name}>
            <dt>{field.label}</dt>
            <dd>
              {shown(field, own) ? (
                <>
                  <strong>{shown(field, own)}</strong> <span class="faint">set here</span>
                </>
              ) : 'queue' in scope && shown(field, inherited) ? (
                <>
                  <strong>{otherwise(field)}</strong> <FromPrefix queue={scope.queue} />
                </>
              ) : (
                <span class="faint">{shownDefault(field)}</span>
              )}
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

function FromPrefix({ queue }: { queue: string }): VNode {
  const name = prefixOf(queue);
  return (
    <span class="faint">
      from{' '}
      <a href={linkTo('prefix', { name })}>
        <Text>{name}</Text>
      </a>
    </span>
  );
}

function Input({
  field: { name, label, kind },
  value,
  otherwise,
}: {
  field: NamedSetting;
  value: string;
  otherwise: string;
}): VNode {
  return (
    <div>
      <label for={name}>{label}</label>
      {Array.isArray(kind) ? (
        <select id={name} name={name}>
          {['', ...kind].map((choice) => (
            <option key={choice} value={choice} selected={choice === value}>
              {choice || `not set (${otherwise})`}
            </option>
          ))}
        </select>
      ) : (
        <input
          id={name}
          name={name}
          defaultValue={value}
          placeholder={otherwise}
          autocomplete="off"
        />
      )}
    </div>
  );
}
