import dns, { type LookupAddress } from 'node:dns';
import { connect, isIP, type LookupFunction, type OnReadOpts, type Socket } from 'node:net';
import { performance } from 'node:perf_hooks';
import nodeTls, {
  type ConnectionOptions,
  connect as connectTls,
  createSecureContext,
  type SecureContext,
} from 'node:tls';

export interface TlsSettings {
  /** PEM contents. */
  ca?: Buffer;
  cert?: Buffer;
  key?: Buffer;
  passphrase?: string;
  /** The name that the certificate must carry, when it is not the URL's host. */
  serverName?: string;
  insecure?: boolean;
}

/** What another thread needs to dial as this one does. */
export interface DialerSettings {
  origin: string;
  tls: TlsSettings;
  addresses: LookupAddress[];
  defaultCas: string | undefined;
}

/** From Node 22.15 a flag or a program can change what a thread trusts, and a new thread does not inherit that. */
const defaultCas = (): string | undefined =>
  (nodeTls as { getCACertificates?(): string[] }).getCACertificates?.().join('\n');

/**
 * Opens sockets to one origin, to each of its name's addresses in turn. After the first, it costs no name look-up, and
 * resumes the TLS session.
 */
export class Dialer {
  /** How many sockets it has opened. */
  dialled = 0;
  /** The quickest TCP handshake so far. */
  roundTripMs = Number.POSITIVE_INFINITY;
  /** The shortest time after which the server has closed an idle socket. */
  idleLimitMs = Number.POSITIVE_INFINITY;
  readonly #host: string;
  #addresses: LookupAddress[] = [];
  #turn = 0;
  /** The addresses that have taken a connection. */
  readonly #reached = new Set<string | undefined>();
  readonly #port: number;
  readonly #tls: { secureContext: SecureContext; servername?: string; rejectUnauthorized: boolean } | null;
  #session: Buffer | undefined;

  constructor(
    private readonly url: URL,
    private readonly tls: TlsSettings = {},
  ) {
    const { serverName, insecure, ...credentials } = tls;
    const secure = url.protocol === 'https:';
    this.#host = url.hostname.replace(/^\[|\]$/g, '');
    this.#port = Number(url.port || (secure ? 443 : 80));
    this.#tls = secure
      ? {
          secureContext: createSecureContext(credentials),
          servername: serverName ?? (isIP(this.#host) ? undefined : this.#host),
          rejectUnauthorized: !insecure,
        }
      : null;
  }

  static like({ origin, tls, addresses, defaultCas: theirs }: DialerSettings): Dialer {
    const ca = tls.ca ?? (theirs === undefined || theirs === defaultCas() ? undefined : Buffer.from(theirs));
    const dialer = new Dialer(new URL(origin), { ...tls, ca });
    dialer.#addresses = addresses;
    return dialer;
  }

  get settings(): DialerSettings {
    const { url, tls } = this;
    const trusted = this.#tls && !tls.ca ? defaultCas() : undefined;
    return { origin: url.origin, tls, addresses: this.#addresses, defaultCas: trusted };
  }

  dial(onread: OnReadOpts, onReady: () => void): Socket {
    this.dialled++;
    let startedAt = performance.now();
    let aim: string | undefined;
    const lookup: LookupFunction = (host, options, done) =>
      this.#lookUp(host, options, (error, addresses) => {
        startedAt = performance.now();
        aim = addresses[0]?.address;
        done(error, addresses);
      });
    // Node goes on to the next address when one fails, which reaches a `localhost` that is bound in only one family.
    const options = { host: this.#host, port: this.#port, autoSelectFamily: true, allowHalfOpen: true, lookup, onread };
    const secure: ConnectionOptions | null = this.#tls && { ...options, ...this.#tls, session: this.#session };
    const socket = secure ? connectTls(secure).on('session', (session) => (this.#session = session)) : connect(options);
    socket.setNoDelay(true);
    // The server may have moved.
    const forget = (): void => {
      this.#addresses = [];
    };
    socket.once('error', forget).once('connect', () => {
      this.roundTripMs = Math.min(this.roundTripMs, performance.now() - startedAt);
      if (aim === undefined) return;
      this.#reached.add(socket.remoteAddress);
      if (!this.#reached.has(aim)) this.#addresses = this.#addresses.filter(({ address }) => address !== aim);
    });
    return socket.once(secure ? 'secureConnect' : 'connect', () => {
      socket.off('error', forget);
      onReady();
    });
  }

  /** Gives all of the name's addresses, each time beginning with the next. */
  #lookUp(
    host: string,
    { hints }: dns.LookupOptions,
    done: (error: NodeJS.ErrnoException | null, addresses: LookupAddress[]) => void,
  ): void {
    const rotated = (): LookupAddress[] => {
      const first = this.#turn++ % this.#addresses.length;
      return [...this.#addresses.slice(first), ...this.#addresses.slice(0, first)];
    };
    if (this.#addresses.length > 0) {
      process.nextTick(done, null, rotated());
      return;
    }
    dns.lookup(host, { hints, all: true }, (error, addresses) => {
      if (!error && this.#addresses.length === 0) this.#addresses = addresses;
      done(error, error ? [] : rotated());
    });
  }
}
