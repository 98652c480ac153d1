import { writeFileSync } from 'node:fs';
import manifest from '#manifest' with { type: 'json' };
import { openApiDocument } from '../packages/contract/openapi.ts';

const file = new URL('../docs/openapi.json', import.meta.url);
writeFileSync(file, `${JSON.stringify(openApiDocument(manifest.version), null, 2)}\n`);
