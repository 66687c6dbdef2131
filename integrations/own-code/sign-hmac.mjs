// Signs the time, the method, the path and the body with the key in GUARD_HMAC_KEY.
import { createHmac } from 'node:crypto';

const key = process.env.GUARD_HMAC_KEY;
if (!key) throw new Error('set GUARD_HMAC_KEY');

export default ({ method, url, body }) => {
  const time = String(Date.now());
  const hmac = createHmac('sha256', key)
    .update(`${time}\n${method}\n${new URL(url).pathname}\n`)
    .update(body);
  return { 'x-timestamp': time, 'x-signature': hmac.digest('hex') };
};
