import { connect, isIP, type OnReadOpts, type Socket } from 'node:net';
import { type ConnectionOptions, connect as connectTls, createSecureContext, type SecureContext } from 'node:tls';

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

/** Opens sockets to one origin. After the first, it costs no name look-up, and resumes the TLS session. */
export class Dialer {
  readonly #name: string;
  #host: string;
  readonly #port: number;
  readonly #tls: { secureContext: SecureContext; servername?: string; rejectUnauthorized: boolean } | null;
  #session: Buffer | undefined;

  constructor(url: URL, { serverName, insecure, ...credentials }: TlsSettings = {}) {
    const secure = url.protocol === 'https:';
    this.#name = url.hostname.replace(/^\[|\]$/g, '');
    this.#host = this.#name;
    this.#port = Number(url.port || (secure ? 443 : 80));
    this.#tls = secure
      ? {
          secureContext: createSecureContext(credentials),
          servername: serverName ?? (isIP(this.#host) ? undefined : this.#host),
          rejectUnauthorized: !insecure,
        }
      : null;
  }

  dial(onread: OnReadOpts, onReady: () => void): Socket {
    // Trying both families reaches a `localhost` that is bound on only one.
    const options = { host: this.#host, port: this.#port, autoSelectFamily: true, onread };
    const secure: ConnectionOptions | null = this.#tls && { ...options, ...this.#tls, session: this.#session };
    const socket = secure ? connectTls(secure).on('session', (session) => (this.#session = session)) : connect(options);
    socket.setNoDelay(true);
    // The server may have moved.
    const unpin = (): void => {
      this.#host = this.#name;
    };
    socket.once('error', unpin);
    return socket.once(secure ? 'secureConnect' : 'connect', () => {
      if (!isIP(this.#host)) this.#host = socket.remoteAddress ?? this.#host;
      socket.off('error', unpin);
      onReady();
    });
  }
}
