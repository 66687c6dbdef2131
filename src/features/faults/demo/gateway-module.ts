// What `serve` loads for `demo --faults`, which passes the policy in the environment.
import { gateway } from './gateway.js';

export default gateway(JSON.parse(process.env.RAILGAUGE_GATEWAY_POLICY ?? ''));
