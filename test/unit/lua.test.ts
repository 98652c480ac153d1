import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scriptSource } from '#cache/redis/scripts';

/** No Redis 5.0 is at hand to run them on, so the scripts are held to a list. */
const IN_REDIS_5 =
  'EXISTS HDEL HGET HGETALL HLEN HMGET HSET INFO TIME UNLINK ZADD ZCARD ZCOUNT ZRANGE ZRANGEBYLEX ZRANGEBYSCORE ZRANK ZREM ZSCORE LIMIT WITHSCORES'.split(
    ' ',
  );

const scripts = readdirSync(new URL('../../packages/cache/redis/lua', import.meta.url))
  .filter((file) => file.endsWith('.lua'))
  .map((file) => file.replace('.lua', ''));

test.each(scripts)('%s uses only what Redis 5.0 and Upstash have', (name) => {
  const code = scriptSource(name).replace(/--.*/g, '');
  const words = [...code.matchAll(/'([A-Z]+)'/g)].map(([, word]) => word);
  expect(IN_REDIS_5).toEqual(expect.arrayContaining([...new Set(words)]));
  expect(code).not.toMatch(/cjson|cmsgpack|redis\.(?!call\b)/);
});
