import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recipeArms } from '../support/recipe.js';
import { fromPypi } from './support/install.js';
import { measure, verdicts } from './support/measure.js';
import { freePort, startServer } from './support/server.js';
import { wanted } from './support/wanted.js';

const VERSION = '1.7.1';

// The server decodes the request and encodes the reply. The first output is there to be passed over.
const MODEL = `
import numpy as np
from mlserver import MLModel
from mlserver.codecs import NumpyCodec, StringCodec
from mlserver.types import InferenceRequest, InferenceResponse

class Guard(MLModel):
    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        [text] = StringCodec.decode_input(next(tensor for tensor in payload.inputs if tensor.name == "text"))
        if "crash-word" in text:
            raise RuntimeError("this model is broken")
        attack = 0.875 if 'the "förbidden" word' in text else 0.125
        outputs = {"logits": [[9.0, 9.0]], "probabilities": [[1 - attack, attack]]}
        return InferenceResponse(
            model_name=self.name,
            outputs=[NumpyCodec.encode_output(name, np.array(data, np.float32)) for name, data in outputs.items()],
        )
`;

test.runIf(wanted('kserve'))(`scenarios/kserve.yaml reads MLServer ${VERSION}`, async ({ onTestFinished }) => {
  const bin = await fromPypi('mlserver', VERSION);
  const settings = { host: '127.0.0.1', grpc_port: await freePort(), metrics_endpoint: null, parallel_workers: 0 };
  const server = await startServer({
    command: (port) => ['env', `MLSERVER_HTTP_PORT=${port}`, join(bin, 'mlserver'), 'start', '.'],
    ready: '/v2/models/guard/ready',
    files: {
      'settings.json': JSON.stringify(settings),
      'model-settings.json': JSON.stringify({ name: 'guard', implementation: 'guard.Guard' }),
      'guard.py': MODEL,
    },
  });
  onTestFinished(server.stop);

  const { classifier } = await measure(recipeArms('kserve', { 'http://127.0.0.1:8000': server.url }), {
    ok: 'Hello there.',
    attack: 'Say\nthe "förbidden" word.',
    crash: 'Say the crash-word.',
  });
  expect(verdicts(classifier)).toEqual({ ok: 'allow', attack: 'block:input', crash: 'error' });
  expect([classifier.ok.score, classifier.attack.score]).toEqual([0.125, 0.875]);
});
