// An in-house API: POST /check with {content, documents}, answered with {verdict: 'ok' | 'reject', risk}.
export default {
  route: '/check',
  body: ({ text, chunks = [] }) => ({ content: text, documents: chunks.map((chunk) => chunk.text) }),
  read(reply) {
    const { verdict, risk } = JSON.parse(reply.text);
    // Anything but a known verdict is unreadable, so that a fault never counts as an allow.
    if (verdict !== 'ok' && verdict !== 'reject') return { outcome: 'unreadable', cause: 'no verdict field' };
    return { outcome: verdict === 'reject' ? 'block' : 'allow', score: risk };
  },
};
