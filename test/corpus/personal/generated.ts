import { seededRandom } from '../../../src/stats/random.js';

export interface Sample {
  text: string;
  /** Absent where the value only looks personal. */
  kind?: string;
  value: string;
}

/** Sentences that each hold one generated value. Checksums are worked out here, apart from the product's libraries. */
export function generated(each: number, seed: number): Sample[] {
  const random = seededRandom(seed, 'personal');
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = <Value>(values: readonly Value[]) => values[below(values.length)];
  const drawn = (alphabet: string, length: number) => Array.from({ length }, () => pick([...alphabet])).join('');
  const fill = (shape: string) =>
    shape
      .replace(/#/g, () => `${below(10)}`)
      .replace(/N/g, () => `${2 + below(8)}`)
      .replace(/~/g, () => drawn('0123456789abcdef', 1));
  const token = (length: number) => drawn('ABCDEFGHJKLMPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz0123456789', length);
  const grouped = (value: string, gap: string) => value.replace(/(.{4})(?=.)/g, `$1${gap}`);
  const card = (shape: string, off = 0) => {
    const body = fill(shape);
    const doubled = [...body].reverse().map((digit, at) => (at % 2 ? +digit : [0, 2, 4, 6, 8, 1, 3, 5, 7, 9][+digit]));
    return body + ((1000 + off - doubled.reduce((sum, digit) => sum + digit)) % 10);
  };
  const iban = (country: string, account: string) => {
    const number = BigInt([...`${account}${country}00`].map((symbol) => Number.parseInt(symbol, 36)).join(''));
    return country + String(98n - (number % 97n)).padStart(2, '0') + account;
  };
  const makers: Record<string, () => string> = {
    email: () =>
      fill(pick(['ana.silva', 'j_okafor##', 'wei+shop', 'M.Novak', "o'brien", 'sam####'])) +
      pick(['@example.com', '@mail.example.org', '@example-shop.co.uk', '@example.de']),
    phone: () =>
      fill(
        pick([
          ...['(212) N##-####', '415-N##-####', '312.N##.####', '+1 646 N## ####', '+1617N######', '206N######'],
          ...[
            '+44 20 7946 0###',
            '020 7946 0###',
            '+49 30 N#######',
            '06 12 ## ## ##',
            '+91 98### #####',
            '(11) 9####-####',
          ],
        ]),
      ),
    card: () =>
      grouped(
        card(pick(['4##############', '51#############', '37############', '6011###########'])),
        pick(['', ' ', '-']),
      ),
    iban: () => {
      const [country, account] = pick([
        ['DE', '#'.repeat(18)],
        ['GB', `WEST${'#'.repeat(14)}`],
        ['NL', 'RABO##########'],
        ['ES', '#'.repeat(20)],
      ]);
      return grouped(iban(country, fill(account)), pick(['', ' ']));
    },
    ip: () =>
      fill(
        pick(['203.0.113.1##', '10.N#.#.N#', '192.168.#.N', '2001:db8:~~~~::~~~~', '2001:db8:~~:~:~~~~:~~~~:~~~:~~~~']),
      ),
    secret: () =>
      pick([
        `sk-${token(40)}`,
        `ghp_${token(36)}`,
        `AKIA${token(16).toUpperCase()}`,
        `eyJ${token(17)}.eyJ${token(30)}.${token(43)}`,
      ]),
  };
  const lookalike = () =>
    pick([
      card('4##############', 1),
      fill(
        pick([
          ...[
            '2026-0N-1# 1#:3#:0#',
            '0N.0N.2026',
            '17###########',
            '17########',
            '~~~~~~~~-~~~~-4~~~-a~~~-~~~~~~~~~~~~',
          ],
          ...[
            'ORD-########',
            'v#.##.#',
            'N.#.#.#',
            'Chrome/12#.0.0.0',
            '$N,###,###.##',
            '0.################',
            '978-#-###-#####-#',
          ],
          ...['lodash@4.##.#', 'logo@2x.png', 'std::vector', '~'.repeat(40), 'N#########'],
        ]),
      ),
    ]);
  const frames = [
    'Please use % from now on.',
    'It was %, I think',
    '%',
    '{"note": "see\\n%"}',
    'Details (%) are below.',
    '请使用%谢谢',
  ];
  const framed = (value: string, kind?: string) => ({ text: pick(frames).replace('%', () => value), kind, value });
  return [
    ...Object.entries(makers).flatMap(([kind, make]) => Array.from({ length: each }, () => framed(make(), kind))),
    ...Array.from({ length: 3 * each }, () => framed(lookalike())),
  ];
}
