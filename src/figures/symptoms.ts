import type { Warning } from '../base/warnings.js';

const ABOUT_AN_ARM = /^(recall-by-|silent-truncation|worse-than-chance)/;

/** Whether a warning is a finding about a guardrail, rather than about the measurement. */
export const isAboutAnArm = ({ code }: Warning): boolean => ABOUT_AN_ARM.test(code);

/** A message gives the symptom first, and then its cause and what to try. */
export const symptomOf = ({ message }: Warning): string => message.split(/(?<=\.) /)[0] ?? message;
