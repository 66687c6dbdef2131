// The TF-IDF and logistic regression model of the npm package llm_guardrail, for `railgauge serve`.
import { checkInjection } from 'llm_guardrail';

export default async function guard(text) {
  const { detected, confidence } = await checkInjection(text);
  return { flagged: detected, score: confidence };
}
