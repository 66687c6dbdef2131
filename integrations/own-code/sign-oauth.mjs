// An OAuth 2.0 client-credentials token, renewed at half its life so that no measured call waits for it.
const RETRY_MS = 1000;
const LONGEST_MS = 3_600_000;

async function newToken() {
  const login = [process.env.OAUTH_CLIENT_ID, process.env.OAUTH_CLIENT_SECRET].map(encodeURIComponent).join(':');
  const reply = await fetch(process.env.OAUTH_TOKEN_URL, {
    method: 'POST',
    headers: { authorization: `Basic ${Buffer.from(login).toString('base64')}` },
    body: new URLSearchParams({ grant_type: 'client_credentials' }),
    signal: AbortSignal.timeout(10_000),
  });
  if (!reply.ok) throw new Error(`the token endpoint answered HTTP ${reply.status}`);
  const { access_token: value, expires_in: seconds = 60 } = await reply.json();
  if (!value) throw new Error('the token endpoint gave no access_token');
  return { value, renewInMs: Math.min(LONGEST_MS, (seconds * 1000) / 2) };
}

// railgauge waits for a module to load, so the first call already has a token.
let token = await newToken();

function renewIn(ms) {
  setTimeout(async () => {
    try {
      token = await newToken();
      renewIn(token.renewInMs);
    } catch (error) {
      console.error(`The token could not be renewed: ${error.message}`);
      renewIn(RETRY_MS);
    }
  }, ms).unref();
}
renewIn(token.renewInMs);

export default () => ({ authorization: `Bearer ${token.value}` });
