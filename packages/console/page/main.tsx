import { render } from 'preact';
import { App } from './app.tsx';
import { watchForSecret } from './secret.ts';

watchForSecret();
render(<App />, document.body);
