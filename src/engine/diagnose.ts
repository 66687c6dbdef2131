import { duration } from '../base/format.js';
import { NO_SCORE } from '../guardrails/threshold.js';
import type { Call } from '../load/call.js';
import { CAUSES } from '../load/failure.js';
import type { Secrets } from '../scenario/secrets.js';
import type { CallReading } from './ask.js';
import { messageIn } from './server-message.js';
import { hideSigned } from './signer.js';
import type { Target } from './target.js';

const CACHE_FIELD = /"(cache_salt|cache_prompt)":/;
const UNKNOWN_FIELD = /cache_|unknown|unrecogni[sz]ed|unexpected|unsupported|extra|additional|not (permitted|allowed)/i;

const REMEDIES: [RegExp, string][] = [
  [new RegExp(`^${CAUSES.refused}`), 'Nothing is listening there. Start the server, or check the host and port.'],
  [/^(ENOTFOUND|EAI_)/, 'The host name is not known. Check the url.'],
  [
    new RegExp(`^(${CAUSES.noConnection}|EHOSTUNREACH|ENETUNREACH|ETIMEDOUT)`),
    'Check the url, and any firewall on the way.',
  ],
  [/ALTNAME/, 'The certificate is for another name. Use that name in the url, or set tls.serverName.'],
  [
    /CERTIFICATE_REQUIRED|ALERT_(BAD_CERT|UNKNOWN_CA|HANDSHAKE)/,
    'The server wants a client certificate: set tls.cert and tls.key.',
  ],
  [
    /CERT|SELF_SIGNED|VERIFY|ISSUER/,
    'Its TLS certificate is not trusted. Name its authority with tls.ca (--ca), or skip the check with tls.insecure (--insecure).',
  ],
  [/^(ERR_SSL|EPROTO)/, 'The TLS handshake failed. If the server speaks plain HTTP, start the url with http://.'],
  [
    new RegExp(`^(${CAUSES.reset}|${CAUSES.notHttp})`),
    'Check the port, and whether the url needs https:// or a client certificate.',
  ],
  [new RegExp(`^${NO_SCORE}`), 'Remove threshold, or have the arm give a score; `railgauge probe` shows its replies.'],
  [/^HTTP 3/, 'Redirects are not followed. Use the final address as the url.'],
  [
    /^HTTP 40[137]/,
    'The key is missing or wrong. Set the authorization header (headers, or --header). A scenario reads the environment only with braces around the name.',
  ],
  [/^HTTP 40[45]/, 'The route or the model is not known there. Check url, api and model.'],
  [/^HTTP 4(00|13|22)/, 'The server refused the request. Check api, model and body, and its limit on length.'],
  [/^HTTP (429|5)/, 'The server is overloaded, still starting or failing. See its log.'],
];

/** The address as it may be shown: no login, no query, no secret. */
export function shownUrl({ origin, pathname }: URL, secrets: Secrets): string {
  return origin + secrets.redact(pathname);
}

export function explainCause(cause: string): string {
  const remedy = REMEDIES.find(([pattern]) => pattern.test(cause))?.[1];
  return remedy ?? 'Check that api fits this server; `railgauge probe` shows whole requests and replies.';
}

/** For a server that refuses fields it does not know: the user never wrote this one. */
function saltAdvice({ step, tellingReply }: Call, said: string): string | undefined {
  if (![400, 422].includes(tellingReply?.status ?? 0) || !UNKNOWN_FIELD.test(said)) return undefined;
  const field = CACHE_FIELD.exec(step?.requests.flatMap((request) => request.fill([])).join('') ?? '')?.[1];
  return (
    field &&
    `The field ${field} is railgauge's own, to keep replayed items out of the server's cache. If that is what the ` +
      'server refuses, `cache: replay` (--cache replay) drops it; otherwise check api, model and body.'
  );
}

/** Why a call got no verdict, with the server's own words and the likely fix. */
export function diagnose(call: Call, reading: CallReading, target: Target, secrets: Secrets): string {
  const where = shownUrl(target.guardrail.url, secrets);
  if (reading.outcome === 'timeout') {
    return `no reply from ${where} within ${duration(call.latencyMs)}. It is hung, or slower than that: raise load.timeout.`;
  }
  const cause = reading.cause ?? reading.outcome;
  const hide = (text: string): string => secrets.redact(hideSigned(text, call.secrets));
  const { signer, arm } = target;
  if (signer && cause.startsWith(`${signer.name}: `)) return hide(`${cause}. ${signer.problem ?? ''}`.trim());
  const ownWords = arm.api === 'module' && reading.said?.explanation;
  const said = messageIn(call.tellingReply, hide, true);
  const quote = said ? ` It said: "${said}"\n` : ' ';
  const advice = saltAdvice(call, said) ?? explainCause(cause);
  return `${reading.outcome === 'unreadable' ? `no verdict in the reply (${hide(cause)})` : hide(cause)} at ${where}.${quote}${ownWords ? hide(ownWords) : advice}`;
}
